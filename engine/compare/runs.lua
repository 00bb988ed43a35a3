-- Repeats of one experiment: each figure's mean, deviation and confidence interval.
local native, import = ...

local estimates, matching, roles = import("compare/estimates"), import("compare/matching"), import("present/roles")

local runs = {}

---Makes the column that of a mean, and adds it with one for each of its spreads.
---@param columns gpuan.CheckedColumns
---@param column gpuan.CheckedColumn a figure
---@param spreads ("SD"|"CI95")[]
function runs.add_mean(columns, column, spreads)
  local is_whole = column.type == "int" or column.type == "count"
  column.type, column.digits = is_whole and "number" or column.type, column.digits or is_whole and 1 or nil
  column.plot = column.plot ~= "error" and column.plot or nil
  columns[#columns + 1] = column
  for _, spread in ipairs(spreads) do
    columns[#columns + 1] = {
      name = column.name .. " " .. spread,
      type = column.type == "timestamp" and "ns" or column.type,
      from = column.from .. spread,
      unit = column.unit,
      digits = column.digits or column.type == "number" and 3 or nil,
      keeps_significance = column.type == "number" and not column.digits,
      role = "figure",
      figure = column,
      is_interval = spread == "CI95",
      plot = spread == "CI95" and column.plot == "value" and columns.chart ~= "stacked" and "error" or nil,
    }
  end
end

---@param given gpuan.CheckedColumns
---@return gpuan.CheckedColumns
local function widen(given)
  local columns =
    { { name = "Runs", type = "count", from = "runs", role = "figure" }, chart = given.chart, log_x = given.log_x }
  for _, column in ipairs(given) do
    if roles.is_figure(column) then
      runs.add_mean(columns, column, { "SD", "CI95" })
    else
      columns[#columns + 1] = column
    end
  end
  return columns
end

---@param samples gpuan.Sample[] matched
---@param first integer the first of the samples that are the runs
---@param last integer
---@return gpuan.Table rows of those runs in turn
function runs.rows(samples, first, last)
  local parts = {}
  for run = first, last do
    parts[#parts + 1] = samples[run].rows
  end
  return native.concat(table.unpack(parts))
end

---Adds a figure's estimate. A run that lacks the row has none of what adds up, and no value for the rest.
---@param matches gpuan.Table
---@param name string
---@param rows gpuan.Table of runs.rows
---@param column gpuan.CheckedColumn
---@return gpuan.Table
function runs.add_estimate(matches, name, rows, column)
  local values = rows:select { "match", "present", value = column.from }
  values = roles.grows(column) and values:with("value", "if(present, value, 0)") or values
  return estimates.add(matches, name, values, "value")
end

---Adds `runs`, the number of those that have the row.
---@param matches gpuan.Table
---@param rows gpuan.Table of runs.rows
---@return gpuan.Table
function runs.add_count(matches, rows)
  return matches:join(rows:group { by = "match", runs = { "count", "present" } }, { on = "match" })
end

---@param partial integer the rows that some runs lack
function runs.note_partial(partial)
  if partial > 0 then
    local format = "Some runs lack %s; there, totals and counts are taken as 0, and other figures are left out."
    native.remark(format:format(require("stdlib.text").count(partial, "row")), "note")
  end
end

---@param samples gpuan.Sample[]
---@param name string
---@return boolean
local function are_largest_first(samples, name)
  for _, sample in ipairs(samples) do
    local before = math.huge
    for _, value in sample.rows:each(name) do
      if (value or 0) > before then
        return false
      end
      before = value or 0
    end
  end
  return true
end

---The ranks of one job give a mean and an interval that look like those of repeats.
---@param samples gpuan.Sample[]
local function warn_of_ranks(samples)
  local first = samples[1]
  for _, other in ipairs(samples) do
    if first.rank and other.rank and other.rank ~= first.rank then
      local format = "--runs takes %s and %s for repeats, but they are ranks %d and %d; name a folder for each run"
      return native.remark(format:format(first.source, other.source, first.rank, other.rank), "warning")
    end
  end
end

---@param samples gpuan.Sample[]
---@param loaded gpuan.LoadedReport
---@return gpuan.Table rows
---@return gpuan.CheckedColumns columns
function runs.combine(samples, loaded)
  warn_of_ranks(samples)
  local given = samples[1].columns
  local main = roles.main_figure(given)
  local is_sorted = main and are_largest_first(samples, main.from)
  local whole = matching.rows(samples, loaded.name)
  local rows = runs.rows(samples, 1, #samples)
  whole = runs.add_count(whole, rows)
  for _, column in ipairs(given) do
    whole = roles.is_figure(column) and runs.add_estimate(whole, column.from, rows, column) or whole
  end
  runs.note_partial(#whole:where("runs", "<", #samples))
  local columns = widen(given)
  columns.title = ("%s, Mean of %d Runs"):format(loaded.title, #samples)
  return matching.without_empty_ids(is_sorted and whole:sort("-" .. main.from) or whole, columns)
end

return runs

-- Finds the same row in each capture's table.
local native, import = ...

local roles = import("present/roles")

local matching = {}

---A table with a start for each row, and nothing that adds up, lists events, which have no counterparts.
---@param columns gpuan.CheckedColumns
---@param name string
function matching.check_is_summary(columns, name)
  local has_times = roles.first(columns, "figure", "timestamp")
  if not roles.main_figure(columns) or has_times and not roles.first(columns, "count") then
    local format =
      "%s is not a summary, so its rows cannot be matched between captures; choose a report such as cuda_gpu_kern_sum"
    native.fail(format:format(name), "usage")
  end
end

---Runs get their GPUs under any numbers. Where each capture has as many, the Nth of each takes the first's number.
---@param samples gpuan.Sample[]
---@param column gpuan.CheckedColumn an ordinal
local function align_ordinals(samples, column)
  local name, ordinals = column.from, {}
  for number, sample in ipairs(samples) do
    ordinals[number] = sample.rows:where(name):group({ by = name }):sort(name):number("nth")
    if #ordinals[number] ~= #ordinals[1] then
      return
    end
  end
  for number, sample in ipairs(samples) do
    local aligned = ordinals[number]:join(ordinals[1]:select { "nth", first = name }, { on = "nth" })
    local moved = aligned:select({ own = name, "first" }):filter("own != first")
    for _, own, first in moved:each("own", "first") do
      local format = "%s %s of %s is taken for %s %s of %s."
      native.remark(format:format(column.name, own, sample.source, column.name, first, samples[1].source), "note")
    end
    if #moved > 0 then
      sample.rows = sample.rows:join(aligned, { on = name }):with(name, "first"):select(sample.rows:columns())
    end
  end
end

---Adds a column that numbers the distinct values of `by` from 0, in order of first appearance.
---@param rows gpuan.Table
---@param name string
---@param by string[]
---@return gpuan.Table
local function number_distinct(rows, name, by)
  local numbers = rows:group({ by = by }):number("nth"):with("nth", "nth - 1")
  return rows:join(numbers, { on = by }):with(name, "nth"):select(rows:set(name, nil):columns()):store(name)
end

---@param samples gpuan.Sample[]
---@param keys string[]
---@param ids string[]
---@return gpuan.Table rows of all samples in turn, each with the numbers of its `sample` and its `match`
local function number_matches(samples, keys, ids)
  local parts = {}
  for number, sample in ipairs(samples) do
    parts[number] = sample.rows:set("sample", number)
  end
  local all = native.concat(table.unpack(parts)):set("match", 0)
  for _, key in ipairs(keys) do
    all = number_distinct(all, "match", { "match", key })
  end
  local twins = { "sample", "match" }
  if #all:group { by = twins } == #all then
    return all
  end
  all = all:number("place"):set("one", 1):sort("sample", table.unpack(ids))
  return number_distinct(all:running_sum("use", "one", twins):sort("place"), "match", { "match", "use" })
end

---Rows match if their keys do. Those with the same keys, such as one kernel in two processes, are paired in
---the order of their ids. Afterwards each sample has a row for every match, in order, with `match` and `present`,
---which is 1 if the sample had the row. If not, that and all its values are NULL.
---@param samples gpuan.Sample[]
---@param name string the report's
---@return gpuan.Table matches `match`, from 0 in order of first appearance; the keys; each id where all agree on it
function matching.rows(samples, name)
  local keys, ids = {}, {}
  matching.check_is_summary(samples[1].columns, name)
  for _, column in ipairs(samples[1].columns) do
    table.insert(column.role == "key" and keys or column.role == "id" and ids or {}, column.from)
    if column.ordinal then
      align_ordinals(samples, column)
    end
  end
  local all = number_matches(samples, keys, ids)
  local numbers, on = all:group({ by = "match" }):store("match"), { on = "match" }
  local matches = numbers:join(all:select { "match", table.unpack(keys) }, on)
  for _, id in ipairs(ids) do
    local own = all:select { "match", own = id }
    local agreed = own:join(own:select { "match", first = "own" }, on):with("differs", "own is not first")
      :group({ by = "match", first = { "first", "own" }, differing = { "count", "differs" } })
      :with(id, "if(differing = 0, first)")
    matches = matches:join(agreed:select { "match", id }, on)
  end
  local places, before = all:select({ "match" }):number("place"):with("place", "place - 1"), 0
  for _, sample in ipairs(samples) do
    local rows = sample.rows:number("place"):with("place", "place + :before - 1", { before = before })
    before = before + #rows
    sample.rows = numbers:join(rows:join(places, { on = "place" }):set("present", 1), on)
  end
  return matches
end

---Leaves out the columns that are empty only because captures disagree on an id.
---@param rows gpuan.Table
---@param columns gpuan.CheckedColumns
---@return gpuan.Table rows
---@return gpuan.CheckedColumns columns
function matching.without_empty_ids(rows, columns)
  for place = #columns, 1, -1 do
    if columns[place].role == "id" and #rows > 0 and #rows:where(columns[place].from) == 0 then
      table.remove(columns, place)
    end
  end
  return rows, columns
end

return matching

-- The table of gpuan diff.
local native, import = ...

local changes, matching, roles = import("compare/changes"), import("compare/matching"), import("present/roles")
---@type gpuan.ComparisonOptions
local options = import("compare/options").chosen

local comparison = {}

local DEFAULT_NOISE = 0.02

---@param samples gpuan.Sample[]
---@param all gpuan.Pairs
---@param measure gpuan.Measure
---@return gpuan.Work
local function amount_of_work(samples, all, measure)
  local work, kernels = import("compare/work"), { {}, {} }
  if not work.may_change(measure.value, measure.grows, options.per ~= nil) then
    return { kind = "irrelevant", scale = 1 }
  elseif measure.count then
    return work.from_rows(all.rows)
  end
  for _, sample in ipairs(samples) do
    table.insert(kernels[sample.side + 1], sample.kernels)
  end
  local student = import("compare/student")
  local amount = work.from_kernels(student.estimate(kernels[1]).mean, student.estimate(kernels[2]).mean)
  return amount.kind == "scaled" and not measure.adds_up and { kind = "unscaled", scale = 1 } or amount
end

---@param given gpuan.CheckedColumns the report's
---@param measure gpuan.Measure
---@param has_runs boolean
---@param are_whole boolean whether totals and counts are those of one capture
---@return gpuan.CheckedColumns
local function columns_for(given, measure, has_runs, are_whole)
  local value, columns =
    measure.value, { { name = "Status", type = "text", from = "status", role = "id" }, chart = "bars" }
  local kind = (value.type == "count" or value.type == "int") and "number" or value.type
  local counts = {}
  for side, prefix in ipairs(measure.count and { "Base", "New" } or {}) do
    local digits = not are_whole and 1 or nil
    counts[side] = { name = prefix .. " Count", type = "number", from = "count" .. side, role = "sum", digits = digits }
  end
  local function add(name, from, role, family, plot)
    local digits = value.digits or kind == "number" and 1 or nil
    columns[#columns + 1] = {
      name = name,
      type = kind,
      from = from,
      role = role,
      family = family,
      plot = plot,
      unit = value.unit,
      digits = digits,
      keeps_significance = value.type == "number" and not value.digits,
    }
    return columns[#columns]
  end
  local function add_pair(name, field, role, is_judged)
    for side, prefix in ipairs { "Base", "New" } do
      local figure = add(prefix .. " " .. name, field .. side, role, field, is_judged and "value" or nil)
      figure.weight = counts[side]
      if is_judged and has_runs then
        local interval = add(figure.name .. " CI95", field .. side .. "CI95", "figure", field, "error")
        interval.figure, interval.is_interval = figure, true
      end
    end
    columns[#columns + 1] = { name = name .. " Change", type = "percent", from = field, role = "figure" }
  end
  local adds_up = measure.adds_up
  local effect = add("Effect", "effect", adds_up and "sum" or "figure", "effect")
  if kind == "percent" then -- or else two columns would have one header
    effect.name, effect.type, effect.unit, effect.digits = "Effect (points)", "number", nil, value.digits or 1
  end
  columns[#columns + 1] = { name = "Effect", type = "percent", from = "change", role = "figure" }
  if measure.count then
    add_pair(roles.adds_up(value) and "Avg" or value.name, "each", "mean", not options.per)
  end
  local name = options.per and measure.grows and "Per Step" or measure.count and "Total" or value.name
  add_pair(name, "total", adds_up and "sum" or "figure", options.per ~= nil or not measure.count)
  table.move(counts, 1, #counts, #columns + 1, columns)
  for _, column in ipairs(given) do
    if not roles.is_figure(column) then
      column.plot = (column.plot or not given.chart and column.role == "key") and "label" or nil
      columns[#columns + 1] = column
    end
  end
  return columns
end

---Puts the judged rows in the terms of columns_for.
---@param rows gpuan.Table
---@param measure gpuan.Measure
---@param are_whole boolean
---@return gpuan.Table
local function as_shown(rows, measure, are_whole)
  local words = measure.value.type == "ns" and { up = "slower", down = "faster" } or { up = "higher", down = "lower" }
  rows = rows:with("status", "if(status = 'up', :up, if(status = 'down', :down, status))", words)
    :with("change", "100 * change")
    :with("each", "100 * (each2 - each1) / abs(each1)")
    :with("total", "100 * (total2 - total1) / abs(total1)")
  for _, name in ipairs(are_whole and { "total1", "total2", "count1", "count2" } or {}) do
    if #rows:filter(("%s is not floor(%s)"):format(name, name)) == 0 then
      rows = rows:with(name, ("floor(%s)"):format(name))
    end
  end
  return rows
end

---@param samples gpuan.Sample[]
local function note_conditions(samples)
  local base, new = samples[1], samples[#samples]
  if base.gpus ~= new.gpus and base.gpus ~= "" and new.gpus ~= "" then
    native.remark(("the base ran on %s, and the new side on %s"):format(base.gpus, new.gpus), "warning")
  end
  if options.per then
    native.remark(
      ("There are %.9g steps in %s, and %.9g in %s."):format(base.steps, base.source, new.steps, new.source),
      "note"
    )
  end
end

---A row that has events and no figure for them, as copies with no size do, would count as 0.
---@param all gpuan.Pairs
---@param measure gpuan.Measure
local function drop_unknown_figures(all, measure)
  local rows = all.rows
  local known = rows:filter("not (count1 > 0 and known1 = 0 or count2 > 0 and known2 = 0)")
  if #known == #rows then
    return
  elseif #known == 0 then
    native.fail(("no row has a known %s on both sides; choose another figure with --metric"):format(measure.value.name))
  end
  local message = "%d of %d rows left out, with an unknown %s on one side or both"
  native.remark(message:format(#rows - #known, #rows, measure.value.name), "warning")
  all.rows = known
  for side, runs in ipairs(all.runs) do
    all.runs[side] = runs:join(known:select({ "match" }):set("is_kept", 1), { on = "match" }):where("is_kept")
  end
end

---@param samples gpuan.Sample[] the base's, and then the new ones
---@param loaded gpuan.LoadedReport
---@return gpuan.Table rows
---@return gpuan.CheckedColumns columns
function comparison.combine(samples, loaded)
  local given, matches = samples[1].columns, matching.rows(samples, loaded.name)
  local measure = changes.measure(
    given,
    import("compare/options").find_metric(given, options.metric),
    options.noise or math.min(DEFAULT_NOISE, options.limit or 1),
    options.limit
  )
  local all = changes.pair(matches, samples, measure)
  drop_unknown_figures(all, measure)
  local amount = amount_of_work(samples, all, measure)
  changes.judge(all, amount, measure)
  all.rows = all.rows:with("size", "abs(effect)"):sort("-size")
  note_conditions(samples)
  import("compare/verdict").give(all, amount, measure, given, import("compare/elapsed").change(samples, measure))

  local has_runs = #samples > 2
  local are_whole = not has_runs and not options.per
  local columns = columns_for(given, measure, has_runs, are_whole)
  columns.title = loaded.title .. ", New against Base"
  return matching.without_empty_ids(as_shown(all.rows, measure, are_whole), columns)
end

return comparison

-- The table of gpuan compare. docs/reference/several-inputs.md gives the method.
local native, import = ...

local matching, roles, runs = import("compare/matching"), import("present/roles"), import("compare/runs")
local checks = import("compare/options")
---@type gpuan.ComparisonOptions
local options = checks.chosen

local configurations = {}

---@class gpuan.Configuration
---@field label string|number
---@field first integer of its samples
---@field last integer
---@field rows gpuan.Table of all its runs
---@field figures gpuan.Table
---@field lacks_speed_up? boolean because it may have done another amount of work than the base

---@class gpuan.Study what the table is made of
---@field [integer] gpuan.Configuration
---@field base gpuan.Configuration
---@field keys gpuan.CheckedColumn[]
---@field metrics gpuan.CheckedColumn[] the first is judged
---@field matches gpuan.Table
---@field spreads ("SD"|"CI95")[]
---@field is_speed boolean whether the first metric is a time or a rate, so that its ratio is a speed-up
---@field is_per_gpu boolean
---@field has_merged boolean whether rows of different GPUs or processes became one
---@field is_uneven? boolean whether the first metric may be of different amounts of work
---@field scaling? "strong"|"weak"

---@param given gpuan.CheckedColumns
---@return gpuan.CheckedColumn[]
local function chosen_metrics(given)
  local metrics, seen = {}, {}
  for wanted in (options.metric or ""):gmatch("[^,]+") do
    local metric = checks.find_metric(given, wanted)
    metrics[#metrics + 1], seen[metric] = not seen[metric] and metric or nil, true
  end
  metrics[1] = metrics[1] or checks.find_metric(given)
  for _, metric in ipairs(metrics) do
    if options.total and not roles.adds_up(metric) then
      native.fail(("--total: '%s' does not add up over rows; choose another --metric"):format(metric.name), "usage")
    end
  end
  return metrics
end

---Ranks that were taken for repeats would give a mean and an interval that look right.
---@param samples gpuan.Sample[]
---@param configuration gpuan.Configuration
local function check_are_repeats(samples, configuration)
  local first = samples[configuration.first]
  for run = configuration.first + 1, configuration.last do
    local other = samples[run]
    if first.rank and other.rank and other.rank ~= first.rank then
      local format = "%s is rank %d and %s is rank %d, and no repeats; add --ranks, or name a folder for each run"
      native.fail(format:format(first.source, first.rank, other.source, other.rank), "usage")
    elseif other.gpu_count ~= first.gpu_count then
      local format = "%s and %s are taken for repeats, but used %d and %d GPUs"
      native.remark(format:format(first.source, other.source, first.gpu_count, other.gpu_count), "warning")
    end
  end
end

---@param samples gpuan.Sample[]
---@param configuration gpuan.Configuration
---@param field "kernels"|"operations"
---@return number count for one GPU, as the mean of the runs
local function launched(samples, configuration, field)
  local sum = 0
  for run = configuration.first, configuration.last do
    sum = sum + samples[run][field] / samples[run].gpu_count
  end
  return sum / (configuration.last - configuration.first + 1)
end

---A shorter capture would pass for a faster one. Launches cannot tell it from fused kernels, so only the user can.
---@param samples gpuan.Sample[]
---@param study gpuan.Study
local function check_amounts_of_work(samples, study)
  local metric, work = study.metrics[1], import("compare/work")
  if options.same_work or not work.may_change(metric, roles.grows(metric), options.per ~= nil) then
    return
  end
  for _, configuration in ipairs(study) do
    local has_kernels = launched(samples, study.base, "kernels") > 0 and launched(samples, configuration, "kernels") > 0
    local field = has_kernels and "kernels" or "operations"
    local amount = work.from_kernels(launched(samples, study.base, field), launched(samples, configuration, field))
    if amount.kind == "scaled" then
      configuration.lacks_speed_up = study.is_speed
      study.is_uneven = true
      local outcome = study.is_speed and "it gets no speed-up" or ("their %s may not be comparable"):format(metric.name)
      local remedy = "if that figure does not grow with a capture's length, or both did the same work, add --same-work"
      if roles.grows(metric) then
        remedy = "if they differ in length, add --per-step or use gpuan diff; if they did equal work, add --same-work"
      end
      local format = "'%s' ran %.3g times as many %s a GPU as '%s', so %s; %s"
      local text = format:format(configuration.label, amount.scale, field, study.base.label, outcome, remedy)
      native.remark(text, "warning")
    end
  end
end

---@param samples gpuan.Sample[]
---@param study gpuan.Study
local function note_gpus(samples, study)
  local base = samples[study.base.first]
  for _, configuration in ipairs(study) do
    local sample = samples[configuration.first]
    if sample.gpus ~= base.gpus and sample.gpus ~= "" and base.gpus ~= "" then
      local format = "'%s' ran on %s, and '%s' on %s."
      native.remark(format:format(configuration.label, sample.gpus, study.base.label, base.gpus), "note")
    end
  end
end

---@param samples gpuan.Sample[]
---@param name string the report's
---@return gpuan.Study
local function study_of(samples, name)
  local given = samples[1].columns
  matching.check_is_summary(given, name)
  local study = { keys = {}, metrics = chosen_metrics(given), spreads = {} }
  for number, sample in ipairs(samples) do
    local configuration = study[sample.side + 1] or { label = options.labels[sample.side + 1], first = number }
    study[sample.side + 1], configuration.last = configuration, number
    study.spreads = configuration.last > configuration.first and { "SD", "CI95" } or study.spreads
  end
  for _, configuration in ipairs(study) do
    check_are_repeats(samples, configuration)
  end
  for _, column in ipairs(given) do
    study.keys[#study.keys + 1] = column.role == "key" and not column.ordinal and column or nil
  end
  local metric = study.metrics[1]
  study.base, study.is_speed = study[options.baseline], metric.type == "ns" or roles.is_rate(metric)
  if options.scaling then
    study.scaling = options.scaling ~= "none" and options.scaling or nil
  elseif metric.type == "ns" and not checks.is_more_better(metric) and checks.are_amounts(options.labels) then
    study.scaling = "strong"
  end
  if study.scaling and not study.is_speed then
    native.fail(("--scaling needs a time or a rate as the first --metric, not '%s'"):format(metric.name), "usage")
  end
  check_amounts_of_work(samples, study)
  note_gpus(samples, study)
  study.is_per_gpu, study.has_merged = import("compare/jobs").reduce(samples, study.keys, study.metrics, options.total)
  study.keys, study.matches = options.total and {} or study.keys, matching.rows(samples, name)
  for _, configuration in ipairs(study) do
    configuration.rows = runs.rows(samples, configuration.first, configuration.last)
  end
  for _, key in ipairs(study.keys) do
    key.plot = #study.matches > 1 and "label" or nil
  end
  return study
end

---Adds `ratio` and `efficiency`, each with its CI95, and `ideal`.
---@param rows gpuan.Table with the estimate of the first metric
---@param study gpuan.Study
---@param configuration gpuan.Configuration
---@return gpuan.Table
local function with_ratios(rows, study, configuration)
  local base, metric = study.base, study.metrics[1]
  local is_inverse = study.is_speed and not checks.is_more_better(metric)
  local dividend, divisor = metric.from, "base"
  if is_inverse then
    dividend, divisor = divisor, dividend
  end
  rows = runs.add_estimate(rows, "base", base.rows, metric):compute("ratio", dividend, "/", divisor)
  rows = rows:compute("least", dividend, "min", divisor)
    :with("ratio", configuration.lacks_speed_up and "null" or "if(least > 0, ratio)")
  if configuration == base or configuration.lacks_speed_up then
    rows = rows:set("ratioCI95", nil)
  else
    local interval = import("compare/student").ratio_interval
    rows = import("compare/estimates").derive(rows, "ratioCI95", dividend, divisor, interval)
  end
  local ideal = study.scaling and (study.scaling == "weak" and is_inverse and 1 or configuration.label / base.label)
  return rows:set("ideal", ideal):compute("ideal", "ideal", "if", "ratio")
    :with("efficiency", "100 * ratio / ideal"):with("efficiencyCI95", "100 * ratioCI95 / ideal")
end

---@param study gpuan.Study
---@param configuration gpuan.Configuration
---@return gpuan.Table figures of the configuration, a row for each `match`
local function figures_of(study, configuration)
  local rows = runs.add_count(study.matches:select { "match" }, configuration.rows)
  for _, metric in ipairs(study.metrics) do
    rows = runs.add_estimate(rows, metric.from, configuration.rows, metric)
  end
  return with_ratios(rows, study, configuration)
end

---Adds the columns for the fields of figures_of.
---@param columns gpuan.CheckedColumns
---@param study gpuan.Study
---@param prefix string of their headers
---@param field_prefix string
---@param drawn string the field that the chart shows
---@param has_ratios boolean
local function add_columns(columns, study, prefix, field_prefix, drawn, has_ratios)
  local function add(column, spreads)
    column.family, column.plot = column.from, column.from == drawn and "value" or nil
    column.name, column.from = prefix .. column.name, field_prefix .. column.from
    runs.add_mean(columns, column, spreads)
  end
  for _, metric in ipairs(study.metrics) do
    local role = roles.adds_up(metric) and "sum" or "figure"
    add({ name = metric.name, type = metric.type, from = metric.from, unit = metric.unit, digits = metric.digits,
      role = role }, study.spreads)
  end
  local interval = { study.spreads[2] }
  if has_ratios then
    local name = study.is_speed and "Speed-up" or "Ratio"
    add({ name = name, type = "number", from = "ratio", role = "figure", digits = 2 }, interval)
  end
  if has_ratios and study.scaling then
    add({ name = "Efficiency", type = "percent", from = "efficiency", role = "figure" }, interval)
  end
end

---A row for each configuration and each row of the report.
---@param study gpuan.Study
---@return gpuan.Table rows
---@return gpuan.CheckedColumns columns
local function by_label(study)
  local parts, kind, is_numeric = {}, "int", type(study.base.label) == "number"
  for _, configuration in ipairs(study) do
    kind = math.type(configuration.label) == "integer" and kind or is_numeric and "number" or "text"
    parts[#parts + 1] = study.matches:join(configuration.figures, { on = "match" }):set("label", configuration.label)
  end
  local label = { name = options.by, type = kind, from = "label", role = "key", is_source = true }
  local columns = table.move(study.keys, 1, #study.keys, 2, { label, chart = is_numeric and "lines" or "bars" })
  label.plot = is_numeric and "x" or "label"
  if checks.are_amounts(options.labels) then
    local amounts = options.labels --[[@as number[] ]]
    columns.log_x = math.max(table.unpack(amounts)) > 4 * math.min(table.unpack(amounts))
  end
  columns[#columns + 1] = { name = "Runs", type = "count", from = "runs", role = "figure" }
  local drawn = study.scaling and "ratio" or study.metrics[1].from
  add_columns(columns, study, "", "", drawn, true)
  if study.scaling and #study.matches == 1 then
    local ideal = { name = "Ideal", type = "number", from = "ideal", role = "figure", digits = 2, plot = "value" }
    columns[#columns + 1] = ideal
    columns.value_title = "Speed-up"
  end
  return native.concat(table.unpack(parts)), columns
end

---A row for each row of the report, with columns for each configuration.
---@param study gpuan.Study
---@return gpuan.Table rows
---@return gpuan.CheckedColumns columns
local function side_by_side(study)
  local rows, columns = study.matches, table.move(study.keys, 1, #study.keys, 1, { chart = "bars" })
  for place, configuration in ipairs(study) do
    local field_prefix, has_ratios = place .. ":", configuration ~= study.base
    rows = rows:join(configuration.figures, { on = "match", prefix = field_prefix })
    add_columns(columns, study, configuration.label .. " ", field_prefix, study.metrics[1].from, has_ratios)
  end
  return rows, columns
end

---@param study gpuan.Study
local function note_method(study)
  local metric, partial = study.metrics[1], {}
  for place, configuration in ipairs(study) do
    local count = configuration.last - configuration.first + 1
    partial[place] = configuration.figures:where("runs", "<", count):select { "match" }
  end
  runs.note_partial(#native.concat(table.unpack(partial)):group { by = "match" })
  local scaling = study.scaling and (" Efficiency is that of %s scaling."):format(study.scaling) or ""
  if study.scaling and checks.is_more_better(metric) then
    scaling = (" Efficiency takes %s for the whole job's."):format(metric.name)
  end
  native.remark(("%s is of %s%s, against '%s'.%s"):format(study.is_speed and "Speed-up" or "Ratio", metric.name,
    options.per and roles.grows(metric) and " per " .. options.per or "", study.base.label, scaling), "note")
  for _, configuration in ipairs(#study.spreads > 0 and study or {}) do
    if configuration.first == configuration.last then
      native.remark(("'%s' has one run, so its ratios have no interval."):format(configuration.label), "note")
    end
  end
end

---@param samples gpuan.Sample[] configuration by configuration
---@param loaded gpuan.LoadedReport
---@return gpuan.Table rows
---@return gpuan.CheckedColumns columns
function configurations.combine(samples, loaded)
  local study = study_of(samples, loaded.name)
  for _, configuration in ipairs(study) do
    configuration.figures = figures_of(study, configuration)
  end
  note_method(study)
  local whole, columns = (options.wide and side_by_side or by_label)(study)
  local title = { loaded.title } -- a paper's caption has no notes under it
  title[#title + 1] = options.per and roles.grows(study.metrics[1]) and "per " .. options.per or nil
  if study.is_per_gpu then
    title[#title + 1] = "per GPU"
  elseif study.has_merged and roles.grows(study.metrics[1]) and study.metrics[1].type ~= "percent" then
    title[#title + 1] = "summed over the job"
  end
  title[#title + 1] = study.scaling and study.scaling .. " scaling" or nil
  title[#title + 1] = study.is_uneven and "unequal amounts of work" or nil
  columns.title = table.concat(title, ", ")
  return whole, columns
end

return configurations

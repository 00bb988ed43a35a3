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
---@field lacks_speed_up? boolean because it may have done another amount of work than the base

---@class gpuan.Study what the table is made of
---@field [integer] gpuan.Configuration
---@field base gpuan.Configuration
---@field keys gpuan.CheckedColumn[]
---@field metrics gpuan.CheckedColumn[] the first is judged
---@field matches gpuan.Match[]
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
  for _, key in ipairs(study.keys) do
    key.plot = #study.matches > 1 and "label" or nil
  end
  return study
end

---One configuration's figures for one row, in fields that end in `suffix`.
---@param row gpuan.Row
---@param suffix string
---@param study gpuan.Study
---@param configuration gpuan.Configuration
---@param match gpuan.Match
local function put_figures(row, suffix, study, configuration, match)
  local base, metric = study.base, study.metrics[1]
  for _, each in ipairs(study.metrics) do
    runs.put(row, each.from .. suffix, runs.estimate(match, each, configuration.first, configuration.last))
  end
  if configuration.lacks_speed_up then
    return
  end
  local own = runs.estimate(match, metric, configuration.first, configuration.last)
  local other = runs.estimate(match, metric, base.first, base.last)
  local is_inverse = study.is_speed and not checks.is_more_better(metric)
  local ratio, interval = import("compare/student").ratio(is_inverse and other or own, is_inverse and own or other)
  interval = configuration ~= base and interval or nil
  runs.put(row, "ratio" .. suffix, { count = own.count, mean = ratio, interval = interval })
  if study.scaling and ratio then
    local ideal = study.scaling == "weak" and is_inverse and 1 or configuration.label / base.label
    local efficiency = { count = own.count, mean = 100 * ratio / ideal, interval = interval and 100 * interval / ideal }
    runs.put(row, "efficiency" .. suffix, efficiency)
    row["ideal" .. suffix] = ideal
  end
end

---Adds the columns for the fields of put_figures.
---@param columns gpuan.CheckedColumns
---@param study gpuan.Study
---@param prefix string of their headers
---@param suffix string of their fields
---@param drawn string the field that the chart shows
---@param has_ratios boolean
local function add_columns(columns, study, prefix, suffix, drawn, has_ratios)
  local function add(column, spreads)
    column.family, column.plot = column.from, column.from == drawn and "value" or nil
    column.name, column.from = prefix .. column.name, column.from .. suffix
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

---@param study gpuan.Study
---@param match gpuan.Match
---@return gpuan.Row
local function keys_of(study, match)
  local row = {}
  for _, key in ipairs(study.keys) do
    row[key.from] = match.first[key.from]
  end
  return row
end

---A row for each configuration and each row of the report.
---@param study gpuan.Study
---@return gpuan.Row[] rows
---@return gpuan.CheckedColumns columns
local function by_label(study)
  local rows, kind, is_numeric = {}, "int", type(study.base.label) == "number"
  for _, configuration in ipairs(study) do
    kind = math.type(configuration.label) == "integer" and kind or is_numeric and "number" or "text"
    for _, match in ipairs(study.matches) do
      local row = keys_of(study, match)
      row.label, row.runs = configuration.label, runs.having(match, configuration.first, configuration.last)
      put_figures(row, "", study, configuration, match)
      rows[#rows + 1] = row
    end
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
  return rows, columns
end

---A row for each row of the report, with columns for each configuration.
---@param study gpuan.Study
---@return gpuan.Row[] rows
---@return gpuan.CheckedColumns columns
local function side_by_side(study)
  local rows, columns = {}, table.move(study.keys, 1, #study.keys, 1, { chart = "bars" })
  for number, match in ipairs(study.matches) do
    rows[number] = keys_of(study, match)
    for place, configuration in ipairs(study) do
      put_figures(rows[number], "of" .. place, study, configuration, match)
    end
  end
  for place, configuration in ipairs(study) do
    local has_ratios = configuration ~= study.base
    add_columns(columns, study, configuration.label .. " ", "of" .. place, study.metrics[1].from, has_ratios)
  end
  return rows, columns
end

---@param study gpuan.Study
local function note_method(study)
  local metric, partial = study.metrics[1], 0
  for _, match in ipairs(study.matches) do
    for _, configuration in ipairs(study) do
      local having = runs.having(match, configuration.first, configuration.last)
      if having <= configuration.last - configuration.first then
        partial = partial + 1
        break
      end
    end
  end
  runs.note_partial(partial)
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
  note_method(study)
  local whole, columns = matching.as_table((options.wide and side_by_side or by_label)(study))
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

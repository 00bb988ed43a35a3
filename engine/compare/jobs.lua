-- Makes the rows of jobs of different sizes comparable. docs/reference/several-inputs.md gives the rules.
local native, import = ...

local roles = import("present/roles")

local jobs = {}

---How one figure is had from several rows that differ only in their GPU or process.
---@param column gpuan.CheckedColumn
---@return string statistic
local function across_ranks(column)
  if roles.grows(column) then
    return column.type == "percent" and "avg" or "sum"
  elseif column.role == "min" or column.role == "max" then
    return column.role --[[@as string]]
  end
  return column.type == "ns" and "max" or "avg"
end

---@param rows gpuan.Table
---@param keys string[]
---@param metrics gpuan.CheckedColumn[]
---@param statistic_of fun(column: gpuan.CheckedColumn): string
---@return gpuan.Table
local function merge(rows, keys, metrics, statistic_of)
  local statistics = { by = #keys > 0 and keys or nil }
  for _, metric in ipairs(metrics) do
    statistics[metric.from] = { statistic_of(metric), metric.from }
    statistics["known " .. metric.from] = { "count", metric.from }
  end
  rows = rows:group(statistics)
  for _, metric in ipairs(metrics) do -- a sum of unknowns is not 0
    local known = "known " .. metric.from
    rows = rows:compute(known, known, ">", 0):compute(metric.from, metric.from, "if", known)
  end
  return rows
end

---@param samples gpuan.Sample[]
---@return boolean
local function differ_in_size(samples)
  for _, sample in ipairs(samples) do
    if sample.gpu_count ~= samples[1].gpu_count then
      return true
    end
  end
  return false
end

---Leaves each sample one row for each value of the keys, with only the metrics.
---@param samples gpuan.Sample[]
---@param keys gpuan.CheckedColumn[]
---@param metrics gpuan.CheckedColumn[]
---@param as_total boolean whether to add up all rows, too
---@return boolean is_per_gpu whether any metric is now so
---@return boolean has_merged whether any rows of different GPUs or processes became one
function jobs.reduce(samples, keys, metrics, as_total)
  local names, has_merged, is_per_gpu = {}, false, differ_in_size(samples)
  for number, key in ipairs(keys) do
    names[number] = key.from
  end
  for _, sample in ipairs(samples) do
    local rows = #sample.rows > 0 and merge(sample.rows, names, metrics, across_ranks) or sample.rows
    has_merged = has_merged or #rows < #sample.rows
    rows = as_total and merge(rows, {}, metrics, function()
      return "sum"
    end) or rows
    for _, metric in ipairs(metrics) do
      if roles.grows(metric) and metric.type ~= "percent" then
        local divisor = (sample.steps or 1) * (is_per_gpu and metric.type == "ns" and sample.gpu_count or 1)
        rows = rows:compute(metric.from, metric.from, "/", divisor)
      end
    end
    sample.rows, sample.columns = rows, table.move(metrics, 1, #metrics, 1, {})
    table.move(keys, 1, as_total and 0 or #keys, #metrics + 1, sample.columns)
  end
  local divided = {}
  for _, metric in ipairs(metrics) do
    if is_per_gpu and metric.type == "ns" and roles.grows(metric) then
      divided[#divided + 1] = metric.name
    end
  end
  if #divided > 0 then
    local format = "The jobs differ in their number of GPUs, so these are per GPU: %s."
    native.remark(format:format(table.concat(divided, ", ")), "note")
  end
  if has_merged then
    native.remark("Rows of different GPUs or processes are merged: totals add up, other times are the slowest's, "
      .. "and the rest are means.", "note")
  end
  return #divided > 0, has_merged
end

return jobs

-- What student.estimate gives for one list of values, for every match at once. An estimate NAME is a set of columns:
-- NAME itself is the mean, and the rest are named by `suffixes`.
local _, import = ...

local student = import("compare/student")

local estimates = {}

local suffixes = { mean = "", count = "Count", deviation = "SD", interval = "CI95", least = "Least", most = "Most" }

---@param values gpuan.Table
---@param column string
---@return gpuan.Table estimated a row for each match
local function of_single_run(values, column)
  return values:select({ "match", value = column }):with("mean", "1.0 * value"):with("count", "if(value is null, 0, 1)")
    :with("least", "mean"):with("most", "mean"):set("deviation", nil):set("interval", nil)
end

---@param values gpuan.Table
---@param column string
---@return gpuan.Table estimated a row for each match
local function of_several_runs(values, column)
  local statistics = {
    by = "match",
    count = { "count", column },
    avg = { "avg", column },
    stddev = { "stddev", column },
    least = { "min", column },
    most = { "max", column },
  }
  return values:group(statistics)
    :with("mean", "if(least = most, least, avg)") -- so that equal values give exactly themselves
    :with("deviation", "if(count > 1, stddev)")
    :derive("t", "count", function(count)
      return count > 1 and student.critical_value(count - 1) or nil
    end)
    :with("interval", "t * deviation / sqrt(count)")
end

---Adds the estimate `name`. NULLs are left out of it.
---@param rows gpuan.Table one for each `match`
---@param name string
---@param values gpuan.Table a row for each of those matches in each run
---@param column string of `values`
---@return gpuan.Table
function estimates.add(rows, name, values, column)
  local estimated = (#values == #rows and of_single_run or of_several_runs)(values, column)
  local renamed = { "match" }
  for field, suffix in pairs(suffixes) do
    renamed[name .. suffix] = field
  end
  return rows:join(estimated:select(renamed), { on = "match" })
end

---Adds a column by a function of two estimates, for the rows in which either has a deviation. The rest get NULL.
---@param rows gpuan.Table one for each `match`
---@param name string
---@param first string an estimate
---@param second string another
---@param make fun(first: gpuan.Estimate, second: gpuan.Estimate): gpuan.Value
---@return gpuan.Table
function estimates.derive(rows, name, first, second, make)
  local inputs, fields = {}, { "count", "mean", "deviation", "interval", "least", "most" }
  for place, field in ipairs(fields) do
    inputs[place], inputs[#fields + place] = first .. suffixes[field], second .. suffixes[field]
  end
  local a, b = {}, {}
  local made = rows:filter(('coalesce("%sSD", "%sSD") is not null'):format(first, second))
    :derive(name, inputs, function(...)
      a.count, a.mean, a.deviation, a.interval, a.least, a.most,
        b.count, b.mean, b.deviation, b.interval, b.least, b.most = ...
      return make(a, b)
    end)
  return rows:join(made:select { "match", name }, { on = "match" })
end

return estimates

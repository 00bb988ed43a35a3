-- Means of small samples, by Student's t distribution at 95%.
local student = {}

local NORMAL = 1.959963984540054
local MOST_BY_SERIES = 200

---P(|T| < t), by the finite series for whole degrees of freedom.
---@param t number
---@param degrees integer
---@return number
local function central_probability(t, degrees)
  local angle = math.atan(t, math.sqrt(degrees))
  local cosine, is_odd = math.cos(angle), degrees % 2 == 1
  local sum, term = 0, is_odd and cosine or 1
  for power = degrees % 2, degrees - 2, 2 do
    sum, term = sum + term, term * cosine * cosine * (power + 1) / (power + 2)
  end
  return is_odd and 2 / math.pi * (angle + math.sin(angle) * sum) or math.sin(angle) * sum
end

local known = {}

---@param degrees integer 1 or more
---@return number t such that P(|T| < t) = 0.95
function student.critical_value(degrees)
  if degrees > MOST_BY_SERIES then -- the expansion about the normal value is good to 6 digits here
    local z = NORMAL
    return z + (z ^ 3 + z) / (4 * degrees) + (5 * z ^ 5 + 16 * z ^ 3 + 3 * z) / (96 * degrees ^ 2)
  end
  local low, high = NORMAL, 13
  while not known[degrees] and high - low > 1e-12 do
    local middle = (low + high) / 2
    if central_probability(middle, degrees) < 0.95 then
      low = middle
    else
      high = middle
    end
  end
  known[degrees] = known[degrees] or high
  return known[degrees]
end

---@class gpuan.Estimate
---@field count integer
---@field mean? number
---@field deviation? number for two values or more
---@field interval? number the half-width of the mean's 95% confidence interval
---@field least? number
---@field most? number

---@param values number[]
---@return gpuan.Estimate
function student.estimate(values)
  local count, sum, squares = #values, 0.0, 0.0
  local estimate = { count = count, least = values[1], most = values[1] }
  for _, value in ipairs(values) do
    sum = sum + (value - values[1]) -- so that equal values give exactly themselves
    estimate.least, estimate.most = math.min(estimate.least, value), math.max(estimate.most, value)
  end
  estimate.mean = values[1] and values[1] + sum / count
  if count < 2 then
    return estimate
  end
  for _, value in ipairs(values) do
    squares = squares + (value - estimate.mean) ^ 2
  end
  estimate.deviation = math.sqrt(squares / (count - 1))
  estimate.interval = student.critical_value(count - 1) * estimate.deviation / math.sqrt(count)
  return estimate
end

---Welch's approximation, rounded down.
---@param first number the variance of one mean
---@param second number
---@param a gpuan.Estimate
---@param b gpuan.Estimate
---@return number margin the half-width of the 95% interval of their sum or difference
local function joint_margin(first, second, a, b)
  local degrees = math.max(a.count, b.count) - 1
  if a.deviation and b.deviation and first + second > 0 then
    degrees = (first + second) ^ 2 / (first ^ 2 / (a.count - 1) + second ^ 2 / (b.count - 1))
  end
  return student.critical_value(math.max(1, math.floor(degrees + 1e-9))) * math.sqrt(first + second)
end

---Welch's test. A single value is taken to vary as the other side does.
---@param a gpuan.Estimate
---@param b gpuan.Estimate
---@return boolean? differ nil if neither has a deviation
function student.differ(a, b)
  if not a.deviation and not b.deviation then
    return nil
  end
  local first, second = (a.deviation or b.deviation) ^ 2 / a.count, (b.deviation or a.deviation) ^ 2 / b.count
  return math.abs(a.mean - b.mean) > joint_margin(first, second, a, b)
end

---The interval of the ratio of two means, to first order. It has no bound if the divisor's reaches 0.
---@param a gpuan.Estimate
---@param b gpuan.Estimate the divisor
---@return number? interval nil unless both are above 0 and have a deviation
function student.ratio_interval(a, b)
  if not a.deviation or not b.deviation or a.mean <= 0 or b.interval >= b.mean then
    return nil
  end
  local first, second = (a.deviation / a.mean) ^ 2 / a.count, (b.deviation / b.mean) ^ 2 / b.count
  return a.mean / b.mean * joint_margin(first, second, a, b)
end

return student

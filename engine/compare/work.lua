-- Whether two sides of a comparison did the same work, so that their totals may be compared.
local _, import = ...

local roles = import("present/roles")

local work = {}

---Launch counts within this of each other are the same.
work.EXACT = 0.01
---A window that ends within an iteration leaves the counts about this far out of proportion.
work.ROUGH = 0.1

local LEAST_SHARED, LEAST_IN_PROPORTION = 0.1, 0.75

---@class gpuan.Work
---@field kind "same"|"scaled"|"unscaled"|"unlike"|"irrelevant" unscaled: the amounts differ, and the figure may or
---may not grow with them
---@field scale number the new side's amount over the base's

---@param scale number
---@return gpuan.Work
local function of_scale(scale)
  return math.abs(scale - 1) <= work.EXACT and { kind = "same", scale = 1 } or { kind = "scaled", scale = scale }
end

---Whether a longer capture of the same program may change a figure. One whose role says nothing may be a total.
---@param column gpuan.CheckedColumn
---@param grows boolean whether it is known to grow with the work
---@param is_per_step boolean whether such figures are divided by the steps
---@return boolean
function work.may_change(column, grows, is_per_step)
  if column.type == "percent" then
    return false
  elseif grows then
    return not is_per_step
  end
  return column.role == "figure" and not roles.is_rate(column)
end

---For a report with no count, the captures' kernels have to tell.
---@param base_kernels number
---@param new_kernels number
---@return gpuan.Work
function work.from_kernels(base_kernels, new_kernels)
  return of_scale(base_kernels > 0 and new_kernels > 0 and new_kernels / base_kernels or 1)
end

---The scale is the median, by weight, of the rows' ratios of launches. It is believed if most agree with it.
---@param rows gpuan.Table as changes.pair gives them
---@return gpuan.Work
function work.from_rows(rows)
  rows = rows:with("size1", "abs(total1)"):with("size2", "abs(total2)")
  local shared = rows:filter("count1 > 0 and count2 > 0"):with("ratio", "count2 / count1")
  local function is_little_shared(size)
    return shared:reduce("sum", size) < LEAST_SHARED * rows:reduce("sum", size)
  end
  if #shared == 0 or is_little_shared("size1") and is_little_shared("size2") then
    return { kind = #rows == 0 and "same" or "unlike", scale = 1 }
  end
  local ratios = shared:group({ by = "ratio", weight = { "sum", "size1" } }):sort("ratio")
  local whole, scale, below, agreeing = ratios:reduce("sum", "weight"), nil, 0, 0
  for _, ratio, weight in ratios:each("ratio", "weight") do
    below = below + weight
    scale = scale or below >= whole / 2 and ratio or nil
  end
  scale = scale or 1
  for _, ratio, weight in ratios:each("ratio", "weight") do
    agreeing = agreeing + (math.abs(ratio / scale - 1) <= work.ROUGH and weight or 0)
  end
  return agreeing >= LEAST_IN_PROPORTION * whole and of_scale(scale) or { kind = "unlike", scale = 1 }
end

return work

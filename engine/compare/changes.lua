-- Measures how each row changed between the sides of a diff. docs/reference/several-inputs.md gives the method.
local _, import = ...

local roles, student, work = import("present/roles"), import("compare/student"), import("compare/work")

local changes = {}

---@class gpuan.Measure the columns that a comparison reads
---@field value gpuan.CheckedColumn
---@field adds_up boolean whether the value, or for a mean its product with the count, has a sum
---@field grows boolean whether it grows with the amount of work, as all that adds up does
---@field count? gpuan.CheckedColumn
---@field weight? gpuan.CheckedColumn where it has none, a total by which a row is major or not
---@field median? gpuan.CheckedColumn
---@field stddev? gpuan.CheckedColumn
---@field noise number the fraction up to which a change between single captures is noise
---@field limit? number the gate's

---@class gpuan.Side one row on one side; totals and counts are per step with --per
---@field runs { total: number, each: number? }[]
---@field row? gpuan.Row that of the last run to have it
---@field has_value boolean whether any run knows the figure
---@field total number mean over the runs, as is the count
---@field count number
---@field weight number
---@field each gpuan.Estimate per launch
---@field whole gpuan.Estimate of the total
---@field judged number[] each run's total, for the base's amount of work

---@class gpuan.Pair
---@field [integer] gpuan.Side the base, and the new
---@field match gpuan.Match
---@field effect number
---@field change? number the effect, as a fraction of the base's total
---@field status "added"|"removed"|"same"|"noise"|"not comparable"|"more launches"|"fewer launches"|"up"|"down"

---@param columns gpuan.CheckedColumns
---@param value gpuan.CheckedColumn
---@param noise number
---@param limit number?
---@return gpuan.Measure
function changes.measure(columns, value, noise, limit)
  local count, main = roles.first(columns, "count"), roles.main_figure(columns)
  local is_of_launches = (value.role == "sum" or value.role == "mean")
    and value.type ~= "percent"
    and value.type ~= "count"
  local adds_up = roles.adds_up(value) or is_of_launches and count ~= nil
  return {
    value = value,
    adds_up = adds_up,
    grows = adds_up or roles.grows(value),
    count = is_of_launches and count or nil,
    weight = not adds_up and roles.adds_up(main) and main or nil,
    median = value == main and roles.first(columns, "median", value.type) or nil,
    stddev = value == main and roles.first(columns, "stddev", value.type) or nil,
    noise = noise,
    limit = limit,
  }
end

---@param match gpuan.Match
---@param samples gpuan.Sample[]
---@param number integer of the side, from 0
---@param measure gpuan.Measure
---@return gpuan.Side
local function side_of(match, samples, number, measure)
  local side, totals, counts, each = { runs = {}, weight = 0 }, {}, {}, {}
  local adds_up = roles.adds_up(measure.value)
  for place, sample in ipairs(samples) do
    if sample.side == number then
      local row = match[place] or {}
      local value, count = row[measure.value.from], measure.count and row[measure.count.from] or 0
      local total = (value or 0) * (measure.count and not adds_up and count or 1)
      local steps = measure.grows and sample.steps or 1
      local run = { total = total / steps, each = value and count > 0 and total / count or nil }
      side.weight = side.weight
        + math.abs(measure.adds_up and total or measure.weight and row[measure.weight.from] or 0)
      side.has_value = side.has_value or value ~= nil
      side.runs[#side.runs + 1], side.row = run, match[place] or side.row
      totals[#totals + 1], counts[#counts + 1], each[#each + 1] = run.total, count / steps, run.each
    end
  end
  side.whole, side.each = student.estimate(totals), student.estimate(each)
  side.total, side.count = side.whole.mean, student.estimate(counts).mean
  return side
end

---@param matches gpuan.Match[]
---@param samples gpuan.Sample[]
---@param measure gpuan.Measure
---@return gpuan.Pair[]
function changes.pair(matches, samples, measure)
  local all = {}
  for number, match in ipairs(matches) do
    all[number] = { side_of(match, samples, 0, measure), side_of(match, samples, 1, measure), match = match }
  end
  return all
end

---A few runs that vary give a t-test little power, and would let through what single captures would not. So
---sides also differ if all their runs lie further apart than the gate allows.
---@param base number[]
---@param new number[]
---@param measure gpuan.Measure
---@return boolean? differ nil for one run a side
local function runs_differ(base, new, measure)
  local differ = student.differ(student.estimate(base), student.estimate(new))
  if differ ~= false or not measure.limit then
    return differ
  end
  local function lies_above(upper, lower)
    local floor = math.max(table.unpack(lower))
    return math.min(table.unpack(upper)) - floor > measure.limit * math.abs(floor)
  end
  return lies_above(new, base) or lies_above(base, new)
end

changes.runs_differ = runs_differ

---@class gpuan.Spread the events of one capture
---@field count integer
---@field mean number
---@field median number
---@field deviation? number

---Between single captures, only their events show a spread. One name often covers short and long launches,
---which hides a real shift from a t-test, so a median that moves with the mean counts too.
---@param base gpuan.Spread
---@param new gpuan.Spread
---@param noise number
---@return boolean
function changes.events_differ(base, new, noise)
  local shift = (new.median - base.median) * (new.mean > base.mean and 1 or -1)
  return shift > noise * math.abs(base.median) or student.differ(base, new) ~= false
end

---@param pair gpuan.Pair
---@param measure gpuan.Measure
---@return boolean
local function launches_differ(pair, measure)
  if not (measure.count and measure.stddev and measure.median) then
    return true
  end
  local spreads = {}
  for side = 1, 2 do
    local row = pair[side].row --[[@as gpuan.Row]]
    local count = row[measure.count.from]
    spreads[side] = {
      count = count,
      mean = pair[side].each.mean,
      median = row[measure.median.from] or 0,
      deviation = count > 1 and row[measure.stddev.from] or nil,
    }
  end
  return changes.events_differ(spreads[1], spreads[2], measure.noise)
end

---@param pair gpuan.Pair
---@param is_by_launch boolean
---@param measure gpuan.Measure
---@return string
local function status_of(pair, is_by_launch, measure)
  local base, new = pair[1], pair[2]
  if not base.row or not new.row then
    return base.row and "removed" or "added"
  elseif math.abs(pair.effect) <= 1e-12 * math.abs(base.total) then
    return "same"
  end
  local is_real = runs_differ(base.judged, new.judged, measure)
  if is_real == nil then
    is_real = math.abs(pair.effect) > measure.noise * math.abs(base.total)
      and (not is_by_launch or launches_differ(pair, measure))
  end
  if not is_real then
    return "noise"
  end
  local shift = not is_by_launch
    and base.each.mean
    and new.each.mean
    and (new.each.mean - base.each.mean) * (pair.effect > 0 and 1 or -1)
  if shift and shift <= measure.noise * math.abs(base.each.mean) then
    return pair.effect > 0 and "more launches" or "fewer launches"
  end
  return pair.effect > 0 and "up" or "down"
end

---A row whose launches kept in proportion with the work is judged launch for launch; any other, by its total.
---@param pair gpuan.Pair gets its effect, change and status
---@param amount gpuan.Work
---@param measure gpuan.Measure
function changes.judge(pair, amount, measure)
  local base, new = pair[1], pair[2]
  local tolerance = amount.kind == "unlike" and math.huge or amount.kind == "scaled" and work.ROUGH or work.EXACT
  local is_by_launch = base.each.mean ~= nil
    and new.each.mean ~= nil
    and math.abs(new.count / base.count / amount.scale - 1) <= tolerance
  for _, side in ipairs { base, new } do
    side.judged = {}
    for number, run in ipairs(side.runs) do
      side.judged[number] = is_by_launch and (run.each or side.each.mean) * base.count
        or run.total / (side == new and amount.scale or 1)
    end
  end
  pair.effect = student.estimate(new.judged).mean - student.estimate(base.judged).mean
  pair.change = base.total ~= 0 and pair.effect / math.abs(base.total) or nil
  pair.status = status_of(pair, is_by_launch, measure)
  if amount.kind == "unscaled" and (pair.status == "up" or pair.status == "down") then
    pair.status = "not comparable"
  end
end

---@param all gpuan.Pair[] judged
---@param measure gpuan.Measure
---@return gpuan.Change
function changes.whole(all, measure)
  local sums, whole = { {}, {} }, { base = 0, new = 0 }
  for _, pair in ipairs(all) do
    whole.base, whole.new = whole.base + pair[1].total, whole.new + pair[2].total
    for side = 1, 2 do
      for run, value in ipairs(pair[side].judged) do
        sums[side][run] = (sums[side][run] or 0) + value
      end
    end
  end
  local base, new = student.estimate(sums[1]), student.estimate(sums[2])
  whole.change = whole.base ~= 0 and (new.mean - base.mean) / math.abs(whole.base) or nil
  whole.is_real = runs_differ(sums[1], sums[2], measure)
  if whole.is_real == nil then
    whole.is_real = math.abs(whole.change or 0) > measure.noise
  end
  return whole
end

return changes

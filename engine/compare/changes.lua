-- Measures how each row changed between the sides of a diff. docs/reference/several-inputs.md gives the method.
local native, import = ...

local estimates = import("compare/estimates")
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

---@class gpuan.Pairs Totals and counts are per step with --per.
---@field rows gpuan.Table One for each `match`, with its keys and ids. Columns that end in 1 are the base's, and in 2
---the new side's: the estimates `total`, `count` and `each` (per launch); `present` and `known`, the runs that have
---the row and the figure; and `weight`. changes.judge adds `effect`, `change` (the effect as a fraction of the base's
---total) and `status`: added, removed, same, noise, not comparable, more launches, fewer launches, up or down.
---@field runs gpuan.Table[] for each side, a row for each `match` in each `run`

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

---@param sample gpuan.Sample matched
---@param measure gpuan.Measure
---@return gpuan.Table
local function run_of(sample, measure)
  local names = { "match", "present" }
  for _, name in ipairs { "value", "count", "weight", "median", "stddev" } do
    names[name] = measure[name] and measure[name].from or "none"
  end
  local is_mean = measure.count and not roles.adds_up(measure.value)
  local steps = { steps = measure.grows and sample.steps or 1 }
  return sample.rows:set("none", nil):select(names):with("count", "coalesce(count, 0)")
    :with("sum", is_mean and "coalesce(value, 0.0) * count" or "coalesce(value, 0.0)")
    :with("weight", measure.adds_up and "abs(sum)" or "abs(coalesce(weight, 0))")
    :with("each", "if(value is not null and count > 0, sum / count)")
    :with("total", "sum / :steps", steps):with("launches", "count / :steps", steps)
end

---@param matches gpuan.Table
---@param samples gpuan.Sample[] matched
---@param measure gpuan.Measure
---@return gpuan.Pairs
function changes.pair(matches, samples, measure)
  local parts, all = { {}, {} }, { rows = matches, runs = {} }
  for number, sample in ipairs(samples) do
    table.insert(parts[sample.side + 1], run_of(sample, measure):set("run", number))
  end
  for side = 1, 2 do
    local runs = native.concat(table.unpack(parts[side])):store("total", "launches", "each")
    local rows = all.rows:join(runs:group {
      by = "match",
      ["present" .. side] = { "count", "present" },
      ["known" .. side] = { "count", "value" },
      ["weight" .. side] = { "sum", "weight" },
    }, { on = "match" })
    for name, column in pairs { total = "total", count = "launches", each = "each" } do
      rows = estimates.add(rows, name .. side, runs, column)
    end
    all.rows, all.runs[side] = rows, runs
  end
  return all
end

---A few runs that vary give a t-test little power, and would let through what single captures would not. So
---sides also differ if all their runs lie further apart than the gate allows.
---@param base gpuan.Estimate
---@param new gpuan.Estimate
---@param measure gpuan.Measure
---@return boolean? differ nil for one run a side
function changes.runs_differ(base, new, measure)
  local differ = student.differ(base, new)
  if differ ~= false or not measure.limit then
    return differ
  end
  local function lies_above(upper, lower)
    return upper.least - lower.most > measure.limit * math.abs(lower.most)
  end
  return lies_above(new, base) or lies_above(base, new)
end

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

---@param all gpuan.Pairs of single captures
---@param measure gpuan.Measure
---@return gpuan.Table rows with `is_real`
local function test_single_captures(all, measure)
  local rows = all.rows:with("is_real", "abs(effect) > :noise * abs(total1)", { noise = measure.noise })
  if not (measure.count and measure.stddev and measure.median) then
    return rows
  end
  local doubtful, inputs = rows:filter("is_real and is_by_launch"), {}
  for side, runs in ipairs(all.runs) do
    local events = runs:with("median", "coalesce(median, 0)"):with("stddev", "if(count > 1, stddev)")
    doubtful = doubtful:join(events, { on = "match", prefix = side .. ":" })
    table.move({ side .. ":count", side .. ":each", side .. ":median", side .. ":stddev" }, 1, 4, #inputs + 1, inputs)
  end
  local base, new = {}, {}
  local alike = doubtful:where(inputs, function(...)
    base.count, base.mean, base.median, base.deviation, new.count, new.mean, new.median, new.deviation = ...
    return not changes.events_differ(base, new, measure.noise)
  end)
  return rows:join(alike:select({ "match" }):set("are_alike", 1), { on = "match" })
    :with("is_real", "is_real and are_alike is null")
end

local STATUS = [[
  if(present1 = 0, 'added',
  if(present2 = 0, 'removed',
  if(abs(effect) <= 1e-12 * abs(total1), 'same',
  if(is_real is null, 'noise',
  if(is_by_launch is null and (each2 - each1) * if(effect > 0, 1, -1) <= :noise * abs(each1),
    if(effect > 0, 'more launches', 'fewer launches'),
  if(:is_unscaled, 'not comparable',
  if(effect > 0, 'up', 'down')))))))]]

---A row whose launches kept in proportion with the work is judged launch for launch; any other, by its total.
---@param all gpuan.Pairs its runs get `judged`: the total, for the base's amount of work
---@param amount gpuan.Work
---@param measure gpuan.Measure
function changes.judge(all, amount, measure)
  local proportion = { scale = amount.scale, tolerance = amount.kind == "scaled" and work.ROUGH or work.EXACT }
  local is_in_proportion = amount.kind == "unlike" and "1" or "abs(count2 / count1 / :scale - 1) <= :tolerance"
  local rows = all.rows
    :with("is_by_launch", "each1 is not null and each2 is not null and " .. is_in_proportion, proportion)
    :store("is_by_launch")
  for side, scale in ipairs { 1, amount.scale } do
    all.runs[side] = all.runs[side]
      :join(rows:select { "match", "is_by_launch", "count1", usual = "each" .. side }, { on = "match" })
      :with("judged", "if(is_by_launch, coalesce(each, usual) * count1, total / :scale)", { scale = scale })
      :store("judged")
    rows = estimates.add(rows, "judged" .. side, all.runs[side], "judged")
  end
  all.rows = rows:with("effect", "judged2 - judged1"):store("effect"):with("change", "effect / abs(total1)")
  if #all.runs[1] + #all.runs[2] == 2 * #rows then
    rows = test_single_captures(all, measure)
  else
    rows = estimates.derive(all.rows, "is_real", "judged1", "judged2", function(base, new)
      return changes.runs_differ(base, new, measure)
    end)
  end
  local parameters = { noise = measure.noise, is_unscaled = amount.kind == "unscaled" and 1 or 0 }
  all.rows = rows:with("status", STATUS, parameters):store("status")
end

---@param all gpuan.Pairs judged
---@param measure gpuan.Measure
---@return gpuan.Change
function changes.whole(all, measure)
  local whole, sums = { base = all.rows:reduce("sum", "total1"), new = all.rows:reduce("sum", "total2") }, { {}, {} }
  for side, runs in ipairs(all.runs) do
    for run, sum in runs:group({ by = "run", sum = { "sum", "judged" } }):each("sum") do
      sums[side][run] = sum
    end
  end
  local base, new = student.estimate(sums[1]), student.estimate(sums[2])
  whole.change = whole.base ~= 0 and (new.mean - base.mean) / math.abs(whole.base) or nil
  whole.is_real = changes.runs_differ(base, new, measure)
  if whole.is_real == nil then
    whole.is_real = math.abs(whole.change or 0) > measure.noise
  end
  return whole
end

return changes

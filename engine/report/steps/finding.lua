-- Makes the view `steps`. docs/reference/steps.md gives the definitions.
--
-- Its sources give turns: rows with `process`, `tid`, `start_ns`, `end_ns`, `name`, `origin`, `loop_key` (the same
-- for all turns of a loop), and the conditions `is_cut` and `on_host`.
local native, import = ...

local finding = {}

---@class gpuan.Steps
---@field view gpuan.Table
---@field ops gpuan.Table? a row for each of gpu_ops, with `kind` and `step`; nil if there are no steps
---@field why_none string

local TURN_COLUMNS = { "process", "tid", "start_ns", "end_ns", "name", "origin", "loop_key", "is_cut", "on_host" }
local LOOP = { "process", "loop" }

---@param rows gpuan.Table
---@param name string
---@param by string|string[]
---@return gpuan.Table rows numbered from 0 within each group
local function number_within(rows, name, by)
  return rows:set("one", 1):running_sum(name, "one", by):compute(name, name, "-", 1)
end

---@param turns gpuan.Table
---@return gpuan.Table steps with `step` and `loop`
local function number_steps(turns)
  local steps = number_within(turns:select(TURN_COLUMNS):sort("process", "start_ns", "tid"), "step", "process")
  local loops = number_within(steps:group { by = { "process", "loop_key" } }, "loop", "process")
  return steps:join(loops, { on = { "process", "loop_key" } })
end

---Steps may reach the GPU in another order than they were launched in. What lies between two detected loops is no
---part of a step.
---@param steps gpuan.Table
---@param ops gpuan.Table
---@return gpuan.Table
local function with_times(steps, ops)
  local work = ops:group {
    by = { "process", "step" },
    operations = { "count" },
    gpu_start_ns = { "min", "start_ns" },
    gpu_end_ns = { "max", "end_ns" },
  }
  return steps:join(work, { on = { "process", "step" } })
    :sort("process", "gpu_start_ns")
    :lead("next_start", "gpu_start_ns", { by = "process" })
    :lead("next_loop", "loop", { by = "process" })
    :with("step_ns", "coalesce(if(next_loop = loop or origin != 'repetition', next_start), gpu_end_ns) - gpu_start_ns")
    :with("operations", "coalesce(operations, 0)")
    :with("duration_ns", "end_ns - start_ns")
    :with("host_ns", "if(on_host, duration_ns)")
    :sort("process", "step")
end

---Adds what is usual in the later half of each loop: `usual_ns` and `usual_operations`, and how far they scatter.
---@param steps gpuan.Table with `place` and `count` in the loop
---@return gpuan.Table
local function with_usual(steps)
  local later = steps:filter("operations > 0 and is_cut is null and place >= (count - 1) // 2")
    :filter("place < count - 1 or count < 4") -- the last step's time is measured differently
  return steps:join(later:group {
    by = LOOP,
    usual_ns = { "median", "step_ns" },
    low_ns = { "percentile", "step_ns", 25 },
    high_ns = { "percentile", "step_ns", 75 },
    usual_operations = { "median", "operations" },
    fewest = { "percentile", "operations", 25 },
    most = { "percentile", "operations", 75 },
  }, { on = LOOP })
end

---Warm-up is the longest start of a loop that ends in an unusual step, has no more usual steps than unusual ones, and
---leaves half of the loop.
---@param steps gpuan.Table
---@return gpuan.Table steps with `state`
local function with_states(steps)
  steps = steps:with("works", "operations > 0")
  local among = { "process", "loop", "works" }
  steps = number_within(steps, "place", among):join(steps:group { by = among, count = { "count" } }, { on = among })
  steps = with_usual(steps)
    :with("leeway", "0.05 * usual_operations + 3 * (most - fewest)")
    :with("is_short", "count > 2 and operations < usual_operations - leeway")
    :with("is_unusual", [[works and (abs(step_ns - usual_ns) > 0.1 * usual_ns + 2 * (high_ns - low_ns)
      or abs(operations - usual_operations) > leeway)]])
    :with("unusual", "coalesce(is_unusual, 0)")
    :running_sum("unusual", "unusual", among)
  local warm_up = steps:filter("is_unusual and 2 * unusual > place and 2 * (place + 1) <= count")
    :group { by = LOOP, last_cold = { "max", "place" } }
  local ends = steps:group { by = "process", last_step = { "max", "step" } }
  return steps:join(warm_up, { on = LOOP }):join(ends, { on = "process" }):with("state", [[
    if(is_cut or step in (0, last_step) and (is_short or operations = 0 and usual_operations), 'cut',
      if(not works, 'empty', if(place <= last_cold, 'warm-up', 'steady')))]])
end

---@param steps gpuan.Table
---@param ops gpuan.Table
---@return gpuan.Table steps with `source`, `pid` and `rank`
local function with_processes(steps, ops)
  local columns = { "process", "source", "pid", "rank" }
  steps = steps:join(ops:select(columns), { on = "process" })
  if steps:reduce("count", "source") == #steps then
    return steps
  end
  return steps:join(native.view("ranges"):select(columns), { on = "process", prefix = "range_" })
    :with("source", "coalesce(source, range_source)")
    :with("pid", "coalesce(pid, range_pid)")
    :with("rank", "coalesce(rank, range_rank)")
end

---@param user_ranges gpuan.Table? those of --step-range
---@return gpuan.Steps
local function search(user_ranges)
  local annotated = import("report/steps/annotated")
  local turns = user_ranges and annotated.by_user(user_ranges) or annotated.by_frameworks()
  local found = { view = native.view("steps"), why_none = "" }
  if not user_ranges then
    local more, why_none = import("report/steps/detected").turns(turns)
    turns = more and native.concat(turns:select(TURN_COLUMNS), more:select(TURN_COLUMNS)) or turns
    found.why_none = ("no steps were found: no framework marks them, and %s; try --step-range"):format(why_none)
  end
  if #turns > 0 then
    local steps = number_steps(turns)
    found.ops = import("report/steps/members").of_gpu_work(steps)
    steps = with_processes(with_states(with_times(steps, found.ops)), native.view("gpu_ops"))
    found.view = steps:number("id"):compute("id", "id", "-", 1):select(found.view:columns())
  end
  return found
end

---The reports of one command search once, unless --step-range makes the answer depend on their options.
---@param user_ranges gpuan.Table? those of --step-range
---@return gpuan.Steps
function finding.find(user_ranges)
  if user_ranges then
    return search(user_ranges)
  end
  local found ---@type gpuan.Steps
  local view = native.shared("steps", function()
    found = search()
    return found.view
  end)
  local why_none = native.shared("why no steps", function()
    return native.from_rows({ { text = (found or search()).why_none } }, { "text" })
  end)
  local ops = #view > 0 and native.shared("steps of GPU work", function()
    return (found or search()).ops:select { "kind", "step" }
  end)
  return { view = view, ops = ops or nil, why_none = why_none:get(1, "text") }
end

return finding

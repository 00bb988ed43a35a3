-- The time that passes, which no total of kernels or calls shows: a step's with --per, and else the GPUs' span.
local _, import = ...

local elapsed = {}

---A step lasts until its range has closed and its GPU work is done. It starts with its range, or once the step before
---it is done. So the host's time counts where the GPU waits for the host, and not where the host runs ahead.
---@return gpuan.Table steps with `elapsed_ns`
local function step_times()
  local chosen, all = import("report/filters").steps()
  local ops = import("report/filters").view("gpu_ops", "all"):where("launch_id")
  local work = ops:group_within(all,
    { on = "process", from = "launch_start_ns", to = "launch_end_ns", gpu_end = { "max", "end_ns" } })
  local thread = { "process", "tid" }
  local steps = all:join(work, { on = { id = "outer_id" } })
    :with("own_end", "max(end_ns, coalesce(gpu_end, end_ns))")
    :moving({ by = thread, before = math.huge, done = { "max", "own_end" } })
    :lag("last_done", "done", { by = thread })
    :with("elapsed_ns", "done - max(start_ns, coalesce(last_done, start_ns))")
  return chosen:select({ "id" }):join(steps, { on = "id" })
end

---The last step of a loop lacks the idle time after its work, which is where a slow host shows. So it counts only if
---a loop has no other, and then lasts at least as long as on the host.
---@return gpuan.Table steps with `elapsed_ns`
local function chosen_step_times()
  local filters, loop = import("report/filters"), { "process", "loop" }
  local timed = filters.view("steps", "all"):where("step_ns"):group { by = loop, last_step = { "max", "step" } }
  local steps = filters.chosen_steps():where("step_ns"):join(timed, { on = loop })
  local followed = steps:filter("step < last_step")
  if #followed:group { by = loop } == #steps:group { by = loop } then
    return followed:select { elapsed_ns = "step_ns" }
  end
  return steps:with("elapsed_ns", "if(step < last_step, step_ns, max(step_ns, coalesce(host_ns, 0)))")
end

---Runs in a capture's own interpreter.
---@return gpuan.Spread? spread of the steps, or else of the GPUs' spans; nil if there are none
function elapsed.measure()
  local filters = import("report/filters")
  local times
  if filters.is_per_step() then
    times = chosen_step_times()
  elseif filters.step_range() then
    times = step_times()
  else
    times = filters.view("kernels"):group({ by = "gpu", first = { "min", "start_ns" }, last = { "max", "end_ns" } })
      :with("elapsed_ns", "last - first")
  end
  if #times == 0 then
    return nil
  end
  return {
    count = #times,
    mean = times:reduce("avg", "elapsed_ns"),
    median = times:reduce("median", "elapsed_ns"),
    deviation = #times > 1 and times:reduce("stddev", "elapsed_ns") or nil,
  }
end

---@class gpuan.Change
---@field base number
---@field new number
---@field change? number as a fraction of the base
---@field is_real boolean whether it is beyond noise

---@param samples gpuan.Sample[]
---@param measure gpuan.Measure
---@return gpuan.Change? change nil if a capture has nothing to time
function elapsed.change(samples, measure)
  local changes, student = import("compare/changes"), import("compare/student")
  local means = { {}, {} }
  for _, sample in ipairs(samples) do
    if not sample.elapsed or sample.elapsed.mean == 0 then
      return nil
    end
    table.insert(means[sample.side + 1], sample.elapsed.mean)
  end
  local base, new = student.estimate(means[1]), student.estimate(means[2])
  local change, is_real = (new.mean - base.mean) / base.mean, changes.runs_differ(base, new, measure)
  if is_real == nil then
    is_real = math.abs(change) > measure.noise
      and changes.events_differ(samples[1].elapsed, samples[2].elapsed, measure.noise)
  end
  return { base = base.mean, new = new.mean, change = change, is_real = is_real }
end

return elapsed

-- The steps with their kernels, and the parts of their Step Time. docs/reference/steps.md gives the definitions.
local steps, text, timeline = require("lib.steps"), require("lib.text"), require("lib.timeline")

local step_times = {}

---A step that the filters choose is shown whole.
---@type { ignore: gpuan.Filter[] }
step_times.WHOLE = { ignore = { "time", "step" } }

local STEP = { "process", "step" }

---Adds `kernels` and `kernel_ns`.
---@param rows gpuan.Table of the view steps
---@return gpuan.Table
function step_times.with_kernels(rows)
  local sums = gpuan.view("kernels", step_times.WHOLE)
    :group { by = STEP, kernels = { "count" }, kernel_ns = { "sum", "duration_ns" } }
  return rows:join(sums, { on = STEP })
    :with("kernels", "coalesce(kernels, 0)")
    :with("kernel_ns", "coalesce(kernel_ns, 0)")
end

---Adds `compute`, `comm`, `copy` and `idle`, which add up to `step_ns`: the mean of the process's GPUs.
---@param rows gpuan.Table of the view steps
---@return gpuan.Table
function step_times.with_parts(rows)
  local gpu = { "process", "device" }
  local times = rows:where("step_ns"):select { "process", "step", "step_ns", start_ns = "gpu_start_ns" }
    :with("end_ns", "start_ns + step_ns")
  local ops = gpuan.view("gpu_ops", step_times.WHOLE)
  local gpus = ops:where("step"):group { by = gpu }
  ops = ops:derive("role", { "kind", "name" }, timeline.role_of)
  times = times:join_all(gpus, { on = "process" })
  local last_count, last_name = 0, "0"
  for _, layer in ipairs { { "compute", "role = 'computing'" }, { "working", "role != 'copying'" }, { "busy", "1" } } do
    local name, work = layer[1], ops:filter(layer[2])
    times = #work == last_count and times:with(name, last_name) or times:covered(name, work, { on = gpu })
    last_count, last_name = #work, name
  end
  local means = times:group {
    by = STEP,
    compute = { "avg", "compute" },
    working = { "avg", "working" },
    busy = { "avg", "busy" },
  }
  return rows:join(means, { on = STEP })
    :with("compute", "round(compute)")
    :with("comm", "round(working) - compute")
    :with("copy", "round(busy) - round(working)")
    :with("idle", "step_ns - round(busy)")
end

---Says where the steps came from, and how much work they miss.
function step_times.note_origin()
  local all = gpuan.view("steps", { ignore = { "time", "step" } })
  gpuan.note(("The capture has %s."):format(steps.describe(all)))
  local ops = gpuan.view("gpu_ops", step_times.WHOLE)
  local outside = ops:where("step", "==", nil)
  local outside_ns = outside:reduce("sum", "duration_ns") or 0
  if outside_ns > 0.01 * (ops:reduce("sum", "duration_ns") or 0) then
    local unlaunched = #outside:where("launch_id", "==", nil)
    gpuan.note(("Outside the steps: %s (%s)%s."):format(
      text.count(#outside, "GPU operation"),
      text.duration(outside_ns),
      unlaunched > 0 and ops:reduce("count", "launch_id") > 0
          and ("; the launches of %d were not recorded"):format(unlaunched)
        or ""
    ))
  end
  if #gpuan.view("graphs", step_times.WHOLE) > 0 then
    gpuan.note("Graphs recorded whole hide their kernels; they count as compute.")
  end
end

return step_times

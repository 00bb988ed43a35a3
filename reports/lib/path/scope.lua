-- The part of a run that a path or a prediction is about. The graph is always that of the whole capture, since work
-- that a filter hides still held up the work that it keeps.
local scope = {}

local STEP = { "process", "step" }

---@class PathScope
---@field ops gpuan.Table the `work` edges of the GPU work that counts
---@field steps gpuan.Table the steady steps among it; perhaps none
---@field start_ns integer its first start
---@field end_ns integer its last end

scope.whole = require("lib.unfiltered")

---@param edges gpuan.Table in the order of the view `dependencies`
---@return gpuan.Table edges the first rows, one for each of gpu_ops
function scope.work(edges)
  return edges:limit(#scope.whole("gpu_ops"))
end

---@param part PathScope
---@param rows gpuan.Table
---@return gpuan.Table rows those in the part's time
function scope.within(part, rows)
  return rows:filter("start_ns >= :from and end_ns <= :to", { from = part.start_ns, to = part.end_ns })
end

---@param part PathScope with steps
---@return string numbers the first and the last, as --steps takes them
function scope.step_numbers(part)
  return ("%d-%d"):format(part.steps:reduce("min", "step"), part.steps:reduce("max", "step"))
end

---@return gpuan.Table
local function chosen_work()
  local work, kept = scope.work(scope.whole("dependencies")), gpuan.view("gpu_ops")
  if #kept == #work then
    return work
  end
  return work:join(kept:select { "kind", event_id = "id", kept = "id" }, { on = { "kind", "event_id" } }):where("kept")
end

---@param ops gpuan.Table
---@param steps gpuan.Table
---@param start_ns integer
---@return PathScope
local function of(ops, steps, start_ns)
  return { ops = ops, steps = steps, start_ns = start_ns, end_ns = ops:reduce("max", "end_ns") }
end

---All that the filters keep, with no regard to steps.
---@return PathScope
function scope.filtered()
  return of(chosen_work(), gpuan.table({}, STEP), gpuan.view("gpu_ops"):reduce("min", "start_ns"))
end

---The steady steps within a part: those of each process's main loop, which takes longest, or of a lesser one.
---@param part PathScope
---@param place? integer of the loop, from 1
---@return PathScope? steady nil if there are none
function scope.steady(part, place)
  local steps, loop = scope.whole("steps"):where("state", "==", "steady"), { "process", "loop" }
  if #steps > 0 and #part.ops < #scope.whole("gpu_ops") then
    steps = steps:join(part.ops:group { by = STEP, kept = { "count" } }, { on = STEP }):where("kept")
  end
  local loops = steps:group({ by = loop, total = { "sum", "step_ns" } }):sort("-total", "loop")
    :set("one", 1):running_sum("place", "one", "process")
  steps = steps:join(loops, { on = loop }):where("place", "==", place or 1)
  if #steps == 0 then
    return nil
  end
  local ops = part.ops:join(steps:select { "process", "step", is_steady = "step" }, { on = STEP }):where("is_steady")
  return of(ops, steps, math.max(part.start_ns, steps:reduce("min", "gpu_start_ns")))
end

return scope

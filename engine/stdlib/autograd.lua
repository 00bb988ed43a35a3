-- PyTorch runs a backward pass on threads of its own, while the thread that called backward() waits. This finds
-- those threads, and for each of their calls the thread that waits. docs/reference/filters.md gives the rules.
local unfiltered = require("stdlib.unfiltered")

local autograd = {}

---The main thread is taken for the caller unless another launched this many times as many kernels.
local MAIN_THREAD_WEIGHT = 10
---Outweighs any number of kernels.
local IN_BACKWARD_WEIGHT = 1 << 50

local thread = { "process", "tid" }

---The engine's own ranges, as the PyTorch profiler and emit_nvtx write them: since 1.11, and before.
---@param name? string
---@return boolean
function autograd.is_backward_node(name)
  return name ~= nil
    and (name:find("^autograd::engine::") or name:find("^torch::autograd::") or name:find("^%u%w*Backward%d*%f[%W]"))
      ~= nil
end

---Autograd's threads. Older PyTorch does not name them, so a thread that spends most of its time in backward nodes
---counts too. The main thread runs such nodes for CPU tensors, but never for another thread.
---@return gpuan.Table threads `process` and `tid`
function autograd.threads()
  local named = unfiltered("threads"):where("name", function(name)
    return name and name:find("pt_autograd", 1, true)
  end)
  local ranges = unfiltered("ranges")
  local by_work = ranges:limit(0)
  if #ranges:where("name", autograd.is_backward_node) > 0 then
    by_work = ranges:filter("depth = 0 and tid is not pid"):derive("is_node", "name", autograd.is_backward_node)
      :with("node_ns", "if(is_node, duration_ns, 0)")
      :group({ by = thread, node_ns = { "sum", "node_ns" }, all_ns = { "sum", "duration_ns" } })
      :filter("2 * node_ns > all_ns")
  end
  return gpuan.concat({ named:select(thread), by_work:select(thread) }):group { by = thread }
end

---The times in which each other thread may be the caller, and the `weight` of the evidence.
---@param workers gpuan.Table autograd's threads, with `is_worker`
---@return gpuan.Table candidates `process`, `worker_tid`, `tid`, `start_ns`, `end_ns` and `weight`
local function candidates(workers)
  local times = { "process", "pid", "tid", "start_ns", "end_ns" }
  local ranges = unfiltered("ranges"):where("end_tid", "==", nil)
  local lives = gpuan.concat({ unfiltered("api_calls"):select(times), ranges:select(times) })
    :group { by = thread, pid = { "first", "pid" }, start_ns = { "min", "start_ns" }, end_ns = { "max", "end_ns" } }
  lives = lives:join(workers, { on = thread }):where("is_worker", "==", nil)
  local stepping = ranges:where("name", function(name)
    return name and name:find("^ProfilerStep#")
  end)
  lives = lives:join(stepping:group { by = thread, steps = { "count" } }, { on = thread })
    :with("is_main", "tid = pid or steps > 0")
    :with("end_ns", "if(is_main, :never, end_ns)", { never = 1 << 62 })

  -- Each of autograd's threads serves one GPU.
  local launches = unfiltered("kernels"):select { "process", "device", tid = "launch_tid" }
    :group { by = { "process", "tid", "device" }, kernels = { "count" } }
  local served = workers:join(launches:sort("-kernels"), { on = thread })
    :select { "process", "device", worker_tid = "tid" }
  local living = lives:join_all(served, { on = "process" }):join(launches, { on = { "process", "tid", "device" } })
    :with("weight", "(coalesce(kernels, 0) + 1) * if(is_main, :main, 1)", { main = MAIN_THREAD_WEIGHT })
    :select { "process", "worker_tid", "tid", "start_ns", "end_ns", "weight" }

  local in_backward = ranges:where("name", function(name)
    return name and name:lower():find("backward", 1, true)
  end)
  in_backward = in_backward:select({ "process", "tid", "start_ns", "end_ns" }):join_all(living, { on = thread })
  return gpuan.concat { living, in_backward:compute("weight", "weight", "+", IN_BACKWARD_WEIGHT) }
end

---@param events gpuan.Table on the host, with `id`, `process`, `tid`, `start_ns` and `end_ns`
---@return gpuan.Table callers `call_id` and `caller_tid`, for those on autograd's threads
function autograd.callers(events)
  local workers = autograd.threads():set("is_worker", 1)
  if #workers == 0 then
    return workers:select { call_id = "tid", caller_tid = "tid" }
  end
  local calls = events:select { "id", "process", "tid", "start_ns", "end_ns" }
  return calls:within(candidates(workers), { on = { "process", tid = "worker_tid" } })
    :sort("-outer_weight", "outer_tid")
    :select({ call_id = "id", caller_tid = "outer_tid" })
    :group { by = "call_id", caller_tid = { "first", "caller_tid" } }
end

local callers = {}

---Adds `caller_tid`: for a call by one of autograd's threads, the thread that called backward(); else NULL.
---@param rows gpuan.Table
---@param call_id string the column with an id in api_calls: `launch_id` for GPU work, `id` for the calls
---@param view? string the view of that id, if not api_calls
---@return gpuan.Table
function autograd.with_callers(rows, call_id, view)
  view = view or "api_calls"
  callers[view] = callers[view] or autograd.callers(unfiltered(view))
  if #callers[view] == 0 then
    return rows:with("caller_tid", "null")
  end
  return rows:join(callers[view], { on = { [call_id] = "call_id" } })
end

return autograd

-- Makes the view `dependencies`: gathers what engine/dependencies/ needs to know of calls, streams and collectives.
local native = ...

local dependencies = {}

---@alias gpuan.ViewSource fun(view: string): gpuan.Table

-- These numbers are those of engine/dependencies/dependencies.h.
local stream_roles = { Null = 1, Default = 2 }
local RECORDS, STREAM_WAITS, FOR_EVENT, FOR_STREAM, FOR_DEVICE, MAYBE_FOR_DEVICE = 1, 2, 3, 4, 5, 6
local COLLECTIVE, FOR_THREAD = 7, 8

---@type [string, integer][]
local call_roles = {
  { "^%l+EventRecord", RECORDS },
  { "^%l+StreamWaitEvent", STREAM_WAITS },
  { "^%l+EventSynchronize", FOR_EVENT },
  { "^%l+StreamSynchronize", FOR_STREAM },
  { "^%l+DeviceSynchronize", FOR_DEVICE },
  { "^%l+ThreadSynchronize", FOR_DEVICE },
  { "^%l+CtxSynchronize", FOR_DEVICE },
  { "^%l+Free$", MAYBE_FOR_DEVICE },
  { "^%l+FreeHost$", MAYBE_FOR_DEVICE },
  { "^%l+MemFree_?v?2?$", MAYBE_FOR_DEVICE },
}

---The driver stages a copy from pageable memory up to this size, and returns at once.
local STAGED_BYTES = 64 * 1024
local COLLECTIVE_TOLERANCE_NS = 100000

---@param name string?
---@return integer?
local function role_of(name)
  for _, role in ipairs(call_roles) do
    if name and name:find(role[1]) then
      return role[2]
    end
  end
  return nil
end

---@param call string?
---@param direction string?
---@param source string?
---@param destination string?
---@param is_large integer?
---@return boolean
local function blocks_host(call, direction, source, destination, is_large)
  if not call or not call:find("Memcpy") or direction and not direction:find("Host") then
    return false
  end
  return not call:find("Async") or destination == "Pageable" or source == "Pageable" and is_large ~= nil
end

---The parts of the collectives that can be matched. Where ranks share no clock, each collective sets the clocks by
---ending on all its ranks at once.
---@param kind "kernels"|"mpi"
---@return gpuan.Table parts `id`, `collective`, `offset`, `start_ns` and `end_ns`
local function collective_parts(kind)
  local parts, members = require("stdlib.skew.parts").all(kind)
  local columns = { "id", "collective", "offset", "start_ns", "end_ns" }
  if #members < 2 then
    return native.from_rows({}, columns)
  end
  local match = require("stdlib.skew.matching").run(parts, members, COLLECTIVE_TOLERANCE_NS)
  parts = match.parts:join(parts, { on = { "member", "stream", "start_ns", "end_ns" } })
  return parts:join(parts:group { by = "collective", first_end = { "min", "end_ns" } }, { on = "collective" })
    :with("offset", match.shares_clock and "0" or "end_ns - first_end")
    :select(columns)
end

---@param view gpuan.ViewSource
---@return gpuan.Table calls with `end_ns` moved to the arrival of the last rank
local function mpi_collectives(view)
  local parts = collective_parts("mpi"):with("arrival", "start_ns - offset"):with("departure", "end_ns - offset")
  local meetings = parts:group { by = "collective", met = { "max", "arrival" }, left = { "min", "departure" } }
  return parts:join(meetings, { on = "collective" }):filter("met <= left")
    :with("end_ns", "met + offset")
    :join(view("mpi_calls"), { on = "id" })
    :set("kind", "mpi_call")
    :set("role", COLLECTIVE)
end

---@param view gpuan.ViewSource
---@return gpuan.Table calls those in which a thread may wait for another, with `start_ns` moved to `since`
local function thread_waits(view)
  return view("os_calls"):where("name", function(name)
    return name and (name:find("^sem_.*wait") or name:find("^pthread_.*wait") or name:find("^pthread_.*lock")
      or name == "pthread_join" or name == "futex")
  end):with("since", "start_ns"):with("start_ns", "end_ns"):set("kind", "os_call"):set("role", FOR_THREAD)
end

---@param view gpuan.ViewSource
---@return gpuan.Table roles `call`, `role`, `device`, `stream` and `record`
local function roles_of_calls(view)
  local records = view("event_records")
  local waits = view("syncs"):join(records:select { record_id = "id", record = "launch_id" }, { on = "record_id" })
    :select { "process", "correlation", "device", "stream", "record" }
  records = records:where("launch_id"):select { id = "launch_id", "device", "stream" }
  return view("api_calls"):select({ "id", "name", "process", "correlation" })
    :derive("role", "name", role_of):where("role")
    :join(waits:where("correlation", ">", 0), { on = { "process", "correlation" } })
    :join(records, { on = "id", prefix = "event_" })
    :with("device", "if(role = :records, event_device, device)", { records = RECORDS })
    :with("stream", "if(role = :records, event_stream, stream)", { records = RECORDS })
    :select { call = "id", "role", "device", "stream", "record" }
end

---@param view gpuan.ViewSource
---@return gpuan.Table ops with `stream_role` and `blocks`
local function ops_with_roles(view)
  local streams = view("streams"):derive("stream_role", "type", function(type)
    return stream_roles[type]
  end)
  local blocking = view("memcpys"):with("is_large", "bytes > :staged", { staged = STAGED_BYTES })
    :where({ "launch_name", "direction", "src_kind", "dst_kind", "is_large" }, blocks_host)
  return view("gpu_ops")
    :join(streams:select { "process", "stream", "stream_role" }, { on = { "process", "stream" } })
    :join(blocking:select({ "launch_id" }):set("blocks", 1), { on = "launch_id" })
end

---@param view gpuan.ViewSource gives views whole
---@return gpuan.Table
function dependencies.build(view)
  local too_large = require("stdlib.graph_size").why_too_large(view("gpu_ops"), view("api_calls"))
  if too_large then
    native.fail(too_large, "usage")
  end
  local ops, calls = ops_with_roles(view), view("api_calls")
  local others = native.concat(mpi_collectives(view), thread_waits(view))
    :number("call"):compute("call", "call", "+", #calls - 1)
  local mpi = others:where("role", "==", COLLECTIVE)
  local roles = native.concat(roles_of_calls(view), others:select { "call", "role", "since" })
  local waiting = native.concat(
    roles:where("role", ">=", FOR_EVENT):select { id = "call" },
    ops:where("blocks"):select { id = "launch_id" }
  )
  calls = require("stdlib.autograd").with_callers(calls, "id"):join(waiting:set("waits", 1), { on = "id" })
  calls = native.concat(calls:set("kind", "api_call"), others:set("waits", 1))

  local parts = native.concat(
    collective_parts("kernels"):select({ "collective", "offset", op = "id" }):sort("collective"),
    mpi:with("collective", "-collective"):select({ "collective", "offset", "call" }):sort("collective")
  )
  local shared = { "kind", "name", "process", "pid", "rank", "step" }
  local owners = native.concat(
    ops:select { "device", "stream", "launch_end_ns", event_id = "id", tid = "launch_tid", table.unpack(shared) },
    calls:select { "tid", "caller_tid", "waits", event_id = "id", table.unpack(shared) }
  )
  return native.dependency_edges(ops, calls, roles, parts, owners):select(native.view("dependencies"):columns())
end

return dependencies

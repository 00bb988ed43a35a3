-- The critical path, divided by cause, and how far it can be trusted. See docs/reference/critical-path.md.
local host = require("lib.host")
local scope = require("lib.path.scope")
local text = require("lib.text")
local timeline = require("lib.timeline")

local critical = {}

critical.causes = { "Compute", "Communication", "Copies", "Launch latency", "Host work", "Host in MPI",
  "Host in the OS", "Unknown" }

local cause_of_role = { computing = "Compute", communicating = "Communication", copying = "Copies" }
local cause_of_activity = { ["MPI call"] = "Host in MPI", ["OS call"] = "Host in the OS" }

local side_of_type = { work = "work", staging = "work", launch = "launch", call = "call", host = "host",
  handoff = "host", sync = "host", wake = "host", queue = "host" }
local along_one_line = { work = true, stream = true, host = true, call = true, join = true }

---A delay before GPU work is latency up to this, or to ten times the usual one. Beyond it, the work waited for
---something that the capture does not show.
local LONGEST_LATENCY_NS = 50000

---A longer stretch between two launches is not the cost of launching.
critical.LONGEST_LAUNCH_NS = 1000000
---The share of the path from which long stretches of host time put a result in doubt.
critical.NOTABLE_STRETCHES = 0.1

---@class CriticalPath
---@field edges gpuan.Table in order; with `shift` added, their times follow each other on the last rank's clock
---@field before integer the time from the first GPU start to the first edge
---@field cycles integer

---@param rows gpuan.Table
---@param sign "+"|"-"
---@return gpuan.Table
local function shifted(rows, sign)
  return rows:compute("start_ns", "start_ns", sign, "shift"):compute("end_ns", "end_ns", sign, "shift")
end

---@param part PathScope
---@return CriticalPath
function critical.find(part)
  local last = part.ops:where("end_ns", "==", part.end_ns):get(1, "to_node")
  local edges, cycles = scope.whole("dependencies"):longest_path { last = last }
  edges = edges:store("type", "start_ns", "end_ns")
  -- A collective's edges take no time, but for the difference between two ranks' clocks.
  local has_jumps = #edges:where("type", "==", "collective"):filter("end_ns != start_ns") > 0
  if has_jumps then
    edges = edges:with("jump", "if(type = 'collective', end_ns - start_ns, 0)")
    edges = edges:running_sum("jumped", "jump"):with("shift", ":all - jumped", { all = edges:reduce("sum", "jump") })
    edges = shifted(edges:where("jump", "==", 0), "+")
  end
  -- Where times contradict an edge it runs backwards, and the time that it covers twice counts once.
  if #edges:filter("end_ns < start_ns") > 0 then
    edges = edges:moving { after = math.huge, end_ns = { "min", "end_ns" } }
    edges = edges:lag("previous_end", "end_ns"):with("start_ns", "min(coalesce(previous_end, start_ns), end_ns)")
  end
  edges = edges:where("end_ns", ">", part.start_ns):compute("start_ns", "start_ns", "max", part.start_ns)
  local first = #edges > 0 and edges:get(1, "start_ns") or part.end_ns
  edges = has_jumps and shifted(edges, "-") or edges:set("shift", 0)
  return { edges = edges, before = first - part.start_ns, cycles = cycles }
end

---The path in pieces that add up to it.
---@param path CriticalPath
---@param part PathScope
---@param names_host? boolean whether to name all that the host was doing, which takes longer
---@return gpuan.Table pieces with `cause`, `activity`, `name` and `duration_ns`, in no order
function critical.pieces(path, part, names_host)
  local edges = path.edges:filter("end_ns > start_ns"):derive("side", "type", function(type)
    return side_of_type[type] or "delay"
  end):store("side")
  -- A long synchronizing call with nothing to wait for waited for work that the capture lacks.
  local calls = edges:where("side", "==", "call"):derive("is_sync", "name", function(name)
    return name ~= nil and name:find("Synchronize") ~= nil
  end):with("is_delay", "is_sync and end_ns - start_ns > :longest", { longest = 2 * LONGEST_LATENCY_NS })
  -- Until the launch call returns, the time is the host's.
  local launches = edges:where("side", "==", "launch"):with("is_delay", "end_ns >= coalesce(launch_end_ns, end_ns)")
  local mixed = gpuan.concat { calls, launches }
  local kept = { "process", "pid", "rank", "tid", "stream", "step", "type", "inferred", "start_ns", "end_ns", "cause",
    "activity", "name", "shift" }

  local work = edges:where("side", "==", "work")
    :with("activity", "if(type = 'work', kind, from_kind)"):with("name", "if(type = 'work', name, from_name)")
    :derive("cause", { "activity", "name" }, function(kind, name)
      return cause_of_role[timeline.role_of(kind, name)]
    end)

  local delays = gpuan.concat({ edges:where("side", "==", "delay"), mixed:where("is_delay") }):set("activity", "delay")
    :with("known", "min(end_ns, start_ns + max(10 * usual_ns, :longest))", { longest = LONGEST_LATENCY_NS })
    :with("known", "if(known < end_ns or launch_end_ns is null, min(end_ns, start_ns + usual_ns), known)")
  local latency = delays:with("end_ns", "known"):set("cause", "Launch latency"):set("name", "(launch latency)")
  local unknown = gpuan.concat {
    delays:with("start_ns", "known"),
    gpuan.table { { start_ns = part.start_ns, end_ns = part.start_ns + path.before, activity = "delay", shift = 0 } },
  }

  local wanted = not names_host and { ["MPI call"] = true, ["OS call"] = true,
    ["CUDA call"] = #scope.whole("os_calls") > 0 } or nil
  local host_edges = gpuan.concat { edges:where("side", "==", "host"), mixed:where("is_delay", "==", nil) }
  local on_host = host.divide(host_edges, wanted):with("name", "doing")
    :derive("cause", "activity", function(activity)
      return cause_of_activity[activity] or "Host work"
    end)
  return gpuan.concat({
    work:select(kept),
    latency:select(kept),
    on_host:select(kept),
    unknown:set("cause", "Unknown"):set("name", "(unknown)"):select(kept),
  }):with("duration_ns", "end_ns - start_ns"):where("duration_ns", ">", 0)
end

---An inferred edge brings in all that comes before it on the same stream or thread.
---@param path CriticalPath
---@return integer ns
local function inferred_time(path)
  if #path.edges:where("inferred", "==", 1) == 0 then
    return 0
  end
  local legs = path.edges:derive("crosses", "type", function(type)
    return along_one_line[type] and 0 or 1
  end)
    :running_sum("leg", "crosses"):with("leg", "leg - crosses"):with("ns", "end_ns - start_ns")
    :group { by = "leg", ns = { "sum", "ns" }, inferred = { "max", "inferred" } }
  return legs:where("inferred", "==", 1):reduce("sum", "ns")
end

---A thread that sleeps, or waits for another, looks like one that works, unless OS calls or CPU samples were recorded.
---@param pieces gpuan.Table
---@return integer ns of host work in long stretches of which the capture shows nothing
local function unseen_time(pieces)
  local long = pieces:where("cause", "==", "Host work"):where("duration_ns", ">", critical.LONGEST_LAUNCH_NS)
  if #long == 0 or #scope.whole("os_calls") + #scope.whole("cpu_samples") > 0 then
    return 0
  end
  return host.divide(long):where("doing", "==", host.NOTHING):where("duration_ns", ">", critical.LONGEST_LAUNCH_NS)
    :reduce("sum", "duration_ns")
end

---@return boolean
function critical.is_serialized()
  return #scope.whole("diagnostics"):where("code", "==", "kernels_serialized") > 0
end

---@class PathTrust
---@field text string
---@field unseen integer nanoseconds of host work that may be waiting
---@field is_unreliable boolean

---@param path CriticalPath
---@param part PathScope
---@param pieces gpuan.Table
---@return PathTrust
function critical.trust(path, part, pieces)
  local length, ops = math.max(part.end_ns - part.start_ns, 1), #part.ops
  local unlaunched = ops - part.ops:reduce("count", "launch_end_ns")
  local contradicted = scope.whole("dependencies"):filter("latency_ns is null or latency_ns < 0"):filter(
    "type not in ('collective', 'graph', 'host', 'handoff') and end_ns >= :from and end_ns <= :to",
    { from = part.start_ns, to = part.end_ns })
  local unknown = pieces:where("cause", "==", "Unknown"):reduce("sum", "duration_ns") / length
  local inferred = inferred_time(path) / length
  local doubts = {}
  local function doubt(count, words)
    doubts[#doubts + 1] = count > 0 and words or nil
  end
  doubt(unlaunched, ("%d of %s no recorded launch"):format(unlaunched,
    text.count(ops, "GPU operation has", "GPU operations have")))
  local beyond_drift = #contradicted:filter("start_ns - end_ns > :drift", { drift = require("lib.idle").DRIFT_NS })
  doubt(#contradicted, ("the times contradict %s, by up to %s"):format(
    text.count(#contradicted, "dependency", "dependencies"),
    text.duration(contradicted:with("by", "start_ns - end_ns"):reduce("max", "by") or 0)))
  doubt(path.cycles, text.count(path.cycles, "cycle was", "cycles were") .. " broken")
  if unlaunched < ops and #scope.whole("api_calls"):where("name", require("lib.calls").waits) == 0 then
    doubts[#doubts + 1] = "no synchronizing call is recorded, so any that was made counts as host work"
  end
  local unseen = unseen_time(pieces)
  if unseen > critical.NOTABLE_STRETCHES * length then
    doubts[#doubts + 1] = ("%.0f%% is long stretches in which nothing is recorded of the thread: "):format(
      100 * unseen / length) .. "they count as host work, but it may have been waiting"
  end
  local serialized = critical.is_serialized()
  doubt(serialized and 1 or 0, "the profiler ran the kernels one at a time")
  local is_unreliable = unknown > 0.25 or beyond_drift + path.cycles > 0.02 * ops or 2 * unlaunched > ops
    or serialized
  local facts = ("%.1f%% of the critical path rests on inferred edges, and %.1f%% has no known cause"):format(
    100 * inferred, 100 * unknown)
  local verdict = is_unreliable and "the dependencies are unreliable: " or ""
  return {
    text = verdict .. table.concat({ facts, table.unpack(doubts) }, "; "),
    unseen = unseen,
    is_unreliable = is_unreliable,
  }
end

---@param trust PathTrust
function critical.tell(trust)
  if trust.is_unreliable then
    gpuan.warn(trust.text)
  else
    gpuan.note(trust.text .. ".")
  end
end

---@param pieces gpuan.Table
---@param cause string
---@return gpuan.Table names that cause's `name` and `time`, the longest first
function critical.names(pieces, cause)
  return pieces:where("cause", "==", cause):group({ by = "name", time = { "sum", "duration_ns" } })
    :sort("-time", "name")
end

return critical

-- Changes to a program, as changes to the latencies of its dependencies. See docs/reference/critical-path.md.
local host = require("lib.host")
local scope = require("lib.path.scope")
local timeline = require("lib.timeline")

local changes = {}

---The edges in parts, so that a change reads only those that it concerns.
---@class PathModel
---@field work gpuan.Table one for each of gpu_ops
---@field host gpuan.Table time that a thread spends by itself
---@field syncs gpuan.Table from GPU work to the calls that wait for it
---@field rest gpuan.Table

---@alias PathChange fun(model: PathModel): table<string, gpuan.Table> the parts that it changes

local recorded

---@return PathModel
function changes.recorded()
  if not recorded then
    local edges = scope.whole("dependencies")
    local sides = { work = "work", host = "host", handoff = "host", call = "host", sync = "syncs", staging = "syncs" }
    recorded = { work = scope.work(edges):store("kind", "name", "process", "step") }
    for _, side in ipairs { "host", "syncs", "rest" } do
      recorded[side] = edges:where("type", function(type)
        return (sides[type] or "rest") == side
      end):store("from_node", "to_node", "latency_ns")
    end
  end
  return recorded
end

---@param edges gpuan.Table
---@param share string an expression for the nanoseconds that are sped up; NULL for none
---@param speedup number math.huge removes them
---@return gpuan.Table
local function sped_up(edges, share, speedup)
  local saved = ("coalesce(round(%s * :gain), 0)"):format(share)
  return edges:with("latency_ns", "latency_ns - " .. saved, { gain = 1 - 1 / speedup })
end

---@param test fun(kind: string, name: string?): boolean
---@param speedup number
---@return PathChange
local function faster_work(test, speedup)
  return function(model)
    local staged = model.syncs:derive("chosen", { "from_kind", "from_name" }, test)
    return {
      work = sped_up(model.work:derive("chosen", { "kind", "name" }, test), "if(chosen, latency_ns)", speedup),
      syncs = sped_up(staged, "if(chosen and type = 'staging', latency_ns)", speedup),
    }
  end
end

---Adds `inside`, the part of each edge's latency that its thread, or the one that it works for, spent in the events.
---@param edges gpuan.Table
---@param events gpuan.Table
---@return gpuan.Table
local function with_time_in(edges, events)
  if #events == 0 then
    return edges:set("inside", 0)
  end
  edges = edges:covered("inside", events, { on = host.THREAD })
  if edges:reduce("count", "caller_tid") > 0 then
    edges = edges:covered("for_caller", events, { on = { "process", caller_tid = "tid" } })
      :with("inside", "max(inside, coalesce(for_caller, 0))")
  end
  return edges:with("inside", "max(min(coalesce(inside, 0), latency_ns), 0)")
end

---@param test fun(name: string?): boolean
---@param speedup number
---@return PathChange
function changes.kernels(test, speedup)
  return faster_work(function(kind, name)
    return (kind == "kernel" or kind == "graph") and test(name)
  end, speedup)
end

---@param role "copying"|"communicating"
---@param speedup number
---@return PathChange
function changes.role(role, speedup)
  return faster_work(function(kind, name)
    return timeline.role_of(kind, name) == role
  end, speedup)
end

---@param events gpuan.Table? when threads are to be faster; nil for always
---@param speedup number
---@return PathChange
function changes.host(events, speedup)
  return function(model)
    if not events then
      return { host = sped_up(model.host, "max(latency_ns, 0)", speedup) }
    end
    return { host = sped_up(with_time_in(model.host, events), "inside", speedup) }
  end
end

---@return gpuan.Table
local function calls_outside_cuda()
  local times = { "process", "tid", "start_ns", "end_ns" }
  return gpuan.concat { scope.whole("mpi_calls"):select(times), host.own_os_calls():select(times) }
end

---@param speedup number
---@return PathChange change of the host's time outside MPI and the OS
function changes.host_work(speedup)
  return function(model)
    return { host = sped_up(with_time_in(model.host, calls_outside_cuda()), "max(latency_ns - inside, 0)", speedup) }
  end
end

---@param speedup number
---@return PathChange change of the gaps before GPU operations
function changes.latencies(speedup)
  return function(model)
    return { rest = sped_up(model.rest, "if(type != 'collective', max(min(latency_ns, 2 * usual_ns), 0))", speedup) }
  end
end

---The last waits before a call to MPI stay, since they are for what it sends.
---@type PathChange
function changes.no_sync(model)
  local calls = scope.whole("mpi_calls")
  if #calls == 0 then
    return { syncs = model.syncs:with("latency_ns", "if(0, latency_ns)") }
  end
  -- A leg is a run of waits, and the launches that follow it.
  local leg = { "process", "tid", "leg" }
  local edges = model.host:with("opens", "if(waits and from_waits is null, 1, 0)")
    :running_sum("leg", "opens", host.THREAD):with("leg", "leg - opens")
  local sending = with_time_in(edges, calls):filter("inside > 0 or kind = 'mpi_call'")
    :group { by = leg, stays = { "count" } }
  local returns = edges:where("type", "==", "call"):join(sending, { on = leg }):select { "to_node", "stays" }
  local syncs = model.syncs:join(returns, { on = "to_node" })
  return { syncs = syncs:with("latency_ns", "if(stays, latency_ns)") }
end

---The host no longer takes time between the launches of a step, and the GPU keeps its usual gap between operations.
---A graph can hold neither a wait nor a call to MPI or the OS, so those stay, and cut a step into several graphs.
---@type PathChange
function changes.graph(model)
  local in_step = "from_step is step" .. (#scope.whole("steps") > 0 and " and step is not null" or "")
  local between = ("type != 'call' and waits is null and from_waits is null and %s"):format(in_step)
  local unlaunched = ("type = 'stream' and launch_end_ns is null and %s"):format(in_step)
  local rest = model.rest
  if model.work:reduce("count", "launch_end_ns") < #model.work then
    rest = rest:with("latency_ns", ("if(%s, min(latency_ns, usual_ns), latency_ns)"):format(unlaunched))
  end
  return {
    host = with_time_in(model.host, calls_outside_cuda())
      :with("latency_ns", ("if(%s, inside, latency_ns)"):format(between)),
    rest = rest,
  }
end

---Gives the edges of some processes the median latency of their like in the others: the edge in the same place of the
---same step, where the ranks run the same sequence, or else in proportion.
---@param edges gpuan.Table with `is_slow` and `counts`
---@return gpuan.Table
local function like_the_others(edges)
  local run, place = { "process", "step", "type", "name" }, { "step", "type", "name", "place", "places" }
  edges = edges:set("one", 1):running_sum("place", "one", run)
    :join(edges:group { by = run, places = { "count" } }, { on = run })
  local others, own = edges:filter("is_slow is null"), edges:where("is_slow")
  return edges:join(others:group { by = place, alike = { "median", "latency_ns" } }, { on = place })
    :join(others:group { by = "name", theirs = { "avg", "latency_ns" } }, { on = "name" })
    :join(own:group { by = "name", ours = { "avg", "latency_ns" } }, { on = "name" })
    :with("theirs", "round(coalesce(alike, latency_ns * theirs / ours))")
    :with("latency_ns", "coalesce(if(is_slow and counts, theirs), latency_ns)")
end

---@param process integer
---@return PathChange
function changes.rank(process)
  return function(model)
    local function marked(edges)
      return edges:compute("is_slow", "process", "==", process)
    end
    local work = model.work:derive("counts", { "kind", "name" }, function(kind, name)
      return timeline.role_of(kind, name) ~= "communicating"
    end)
    return { work = like_the_others(marked(work)), host = like_the_others(marked(model.host):set("counts", 1)) }
  end
end

---Leaves out the waits between streams that are guessed from timing.
---@type PathChange
function changes.without_guesses(model)
  return { rest = model.rest:with("latency_ns", "if(not (inferred and type in ('event', 'graph')), latency_ns)") }
end

---Some copies take no time. Migrations among them also give back the time that they took out of kernels.
---@param copies gpuan.Table rows of memcpys
---@return PathChange
function changes.without_copies(copies)
  return function(model)
    local gone = copies:select({ event_id = "id", "kind" }):set("is_gone", 1)
    local on, on_source = { "kind", "event_id" }, { from_kind = "kind", from_event_id = "event_id" }
    local work = model.work:join(gone, { on = on })
      :covered("stalled", copies:where("launch_id", "==", nil), { on = "process" })
    return {
      work = work:with("latency_ns", "if(is_gone, 0, max(latency_ns - stalled, 0))"),
      syncs = model.syncs:join(gone, { on = on_source })
        :with("latency_ns", "if(is_gone and type = 'staging', 0, latency_ns)"),
    }
  end
end

return changes

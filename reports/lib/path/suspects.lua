-- The causes that the overview looks for on the critical path, each with the change that would remove it.
local changes = require("lib.path.changes")
local critical = require("lib.path.critical")
local host = require("lib.host")
local idle = require("lib.idle")
local prediction = require("lib.path.prediction")
local scope = require("lib.path.scope")
local text = require("lib.text")

local suspects = {}

---Naming what the host did is slow, and its longest stretches tell enough.
local STRETCHES_NAMED = 5000
local LONGEST_LAUNCH_NS = critical.LONGEST_LAUNCH_NS

---@class Suspect: PathFinding
---@field text string?
---@field change PathChange
---@field supposing string the change in words
---@field caveat string? a sentence that puts the saving in doubt
---@field alters_kernels boolean?
---@field is_summed boolean? its cost is summed over GPUs, and not a part of the path
---@field beats string? the code of a like finding, which this one must outdo

---@class PathCase
---@field part PathScope
---@field path CriticalPath
---@field pieces gpuan.Table
---@field trust PathTrust
---@field gaps gpuan.Table the idle ones in that part; none if filters made some

---@param case PathCase
---@param time integer
---@return string
local function of_path(case, time)
  local share = 100 * time / (case.part.end_ns - case.part.start_ns)
  return ("%.0f%% of the critical path (%s)"):format(share, text.duration(time))
end

---@param case PathCase
---@param cause string
---@return integer time
---@return string name that with most of it
---@return integer its_time
local function on_path(case, cause)
  local names = critical.names(case.pieces, cause)
  return names:reduce("sum", "time"), names:get(1, "name") or "(unnamed)", names:get(1, "time") or 0
end

---@param name string?
---@return fun(other: string?): boolean
local function is_named(name)
  return function(other)
    return other == name
  end
end

---Each gives nil where the path shows too little of its cause for a remedy to matter.
---@type (fun(case: PathCase, least: number): Suspect?)[]
suspects.checks = {
  function(case, least)
    local time = on_path(case, "Host work")
    local short = case.pieces:where("cause", "==", "Host work"):where("duration_ns", "<", LONGEST_LAUNCH_NS)
    if time < least or #case.part.steps == 0 or 2 * short:reduce("sum", "duration_ns") < time then
      return nil
    end
    local usual = text.duration(case.part.ops:reduce("median", "latency_ns"))
    return {
      code = "launch_bound",
      cost = time,
      evidence = ("The GPU waits for launches: host work is %s, and the median GPU operation takes %s"):format(
        of_path(case, time), usual),
      remedy = "Launch each step as a CUDA graph, or fuse kernels",
      command = "what_if:graph",
      change = changes.graph,
      supposing = "as a graph",
      caveat = prediction.graph_caveat(case.path, case.part),
    }
  end,
  function(case, least)
    local time = on_path(case, "Host work")
    if time < least then
      return nil
    end
    if 2 * case.trust.unseen > time then
      return {
        code = "host_unrecorded",
        beats = "launch_bound",
        cost = case.trust.unseen,
        evidence = ("For %s, the GPU waits for a thread of which nothing is recorded: it may be working or waiting")
          :format(of_path(case, case.trust.unseen)),
        remedy = "Record that time with ranges, OS calls or CPU samples before you change it",
        command = "gpu_idle:gaps",
        change = changes.host_work(2),
        supposing = "if all host time were halved",
      }
    end
    local longest = case.pieces:where("cause", "==", "Host work"):sort("-duration_ns"):limit(STRETCHES_NAMED)
    local top = host.fold_numbers(host.divide(longest), "doing")
      :group({ by = "doing", time = { "sum", "duration_ns" } }):sort("-time", "doing")
    local where = top:get(1, "doing") == host.NOTHING and "outside any recorded call or range"
      or "in " .. top:get(1, "doing")
    return {
      code = "host_work",
      beats = "launch_bound",
      cost = time,
      evidence = ("Host work is %s; the largest part (%s%s) is %s"):format(of_path(case, time),
        #longest == STRETCHES_NAMED and "at least " or "", text.duration(top:get(1, "time")), where),
      remedy = "Shorten it, or do it while the GPU is busy",
      command = "critical_path:by=name",
      change = changes.host_work(2),
      supposing = "with it twice as fast",
    }
  end,
  function(case, least)
    local time = on_path(case, "Launch latency")
    return time >= 2 * least and {
      code = "launch_latency",
      cost = time,
      evidence = ("The gaps before operations that are already launched are %s"):format(of_path(case, time)),
      remedy = "Fuse short kernels, so that there are fewer",
      command = "critical_path",
      change = changes.latencies(2),
      supposing = "with half the gaps",
    } or nil
  end,
  function(case, least)
    local waits = case.path.edges:filter("type in ('sync', 'staging')"):group({ by = "name", count = { "count" } })
    if #waits == 0 then
      return nil
    end
    local name, time = waits:sort("-count", "name"):get(1, "name"), idle.after_syncs(case.gaps)
    return {
      code = "syncs",
      is_summed = true,
      cost = time >= least and time or nil,
      evidence = ("%s; the path passes through %s, most often %s"):format(
        time >= least and idle.describe_syncs(time, case.gaps) or "The host waits for the GPU",
        text.count(waits:reduce("sum", "count"), "wait"), name),
      remedy = "Wait less often, or later, so that the host can run ahead",
      command = "what_if:no-sync",
      change = changes.no_sync,
      supposing = "with no waits",
    }
  end,
  function(case, least)
    local _, name, time = on_path(case, "Host in MPI")
    return time >= least and {
      code = "host_in_mpi",
      cost = time,
      evidence = ("The GPU waits while the host is in %s, for %s"):format(name, of_path(case, time)),
      remedy = "Overlap the messages with kernels, or even out the ranks",
      command = "gpu_idle:by=host",
      change = changes.host(scope.whole("mpi_calls"):where("name", "==", name), math.huge),
      supposing = "if that call took no time",
    } or nil
  end,
  function(case, least)
    local _, name, time = on_path(case, "Host in the OS")
    return time >= least and {
      code = "host_in_os",
      cost = time,
      evidence = ("The GPU waits while the host is in %s, for %s"):format(name, of_path(case, time)),
      remedy = "Make that call on a thread that launches nothing, or while the GPU is busy",
      command = "gpu_idle:by=host",
      change = changes.host(host.own_os_calls():where("name", "==", name), math.huge),
      supposing = "if that call took no time",
    } or nil
  end,
  function(case, least)
    local time = on_path(case, "Communication")
    return time >= least and {
      code = "exposed_comm",
      cost = time,
      evidence = ("Communication kernels are %s%s"):format(of_path(case, time),
        prediction.straggler(case.part) and "" or ", which includes any wait for other ranks"),
      remedy = "Overlap them with compute, or send less",
      command = "critical_path:by=name",
      change = changes.role("communicating", math.huge),
      supposing = "if they took no time",
    } or nil
  end,
  function(case, least)
    local last = prediction.straggler(case.part)
    return last and last.waited >= least and {
      code = "straggler",
      is_summed = true,
      cost = last.waited,
      evidence = ("The other ranks wait %s at collectives for %s"):format(text.duration(last.waited),
        last.label),
      remedy = "Find what slows it, or give it less work",
      command = "rank_skew",
      change = changes.rank(last.process),
      alters_kernels = true,
      supposing = "with it as fast as the others",
    } or nil
  end,
  function(case, least)
    local pageable = require("lib.copies").view({ ignore = "all" }):where("memory", "==", "Pageable")
    local own = scope.within(case.part, pageable)
    local time = own:reduce("sum", "duration_ns")
    local size = own:reduce("count", "bytes") == #own and " for " .. text.bytes(own:reduce("sum", "bytes")) or ""
    return time >= least and {
      code = "pageable_copies",
      is_summed = true,
      cost = time,
      evidence = ("Copies of pageable memory take %s%s"):format(text.duration(time), size),
      remedy = "Use pinned memory, which is faster and can overlap kernels",
      command = "memcpy_bandwidth",
      change = changes.without_copies(pageable),
      supposing = "if they took no time",
    } or nil
  end,
  function(case, least)
    local time, name, its_time = on_path(case, "Copies")
    return time >= least and {
      code = "exposed_copies",
      beats = "pageable_copies",
      cost = time,
      evidence = ("Copies are %s, of which %s takes %s"):format(of_path(case, time),
        name:find("^%[") and name or gpuan.short_name(name), text.duration(its_time)),
      remedy = "Overlap them with kernels, or keep the data on the GPU",
      command = "memcpy_bandwidth",
      change = changes.role("copying", math.huge),
      supposing = "if they took no time",
    } or nil
  end,
  function(case, least)
    local managed = require("lib.copies").view({ ignore = "all" }):where("memory", "==", "Managed")
    local time = scope.within(case.part, managed):reduce("sum", "duration_ns")
    return time >= least and {
      code = "managed_memory",
      is_summed = true,
      cost = time,
      evidence = ("Moving managed memory takes %s"):format(text.duration(time)),
      remedy = "Prefetch it, which moves it in larger pieces",
      command = "um_sum",
      change = changes.without_copies(managed),
      alters_kernels = true,
      supposing = "if it took no time",
    } or nil
  end,
  function(case, least)
    local time, name, its_time = on_path(case, "Compute")
    if its_time < 2 * least then
      return nil
    end
    local short = require("lib.kernel_names").with_short(gpuan.table { { name = name } }):get(1, "short")
    local is_graph = #scope.whole("graphs"):where("name", "==", name) > 0
    return {
      code = "kernel",
      cost = its_time,
      evidence = ("Compute is %s, of which %s takes %s"):format(of_path(case, time), short, text.duration(its_time)),
      remedy = is_graph and "Record the graph's nodes, with --cuda-graph-trace=node, to see which kernel to tune"
        or "Tune that kernel",
      command = "what_if",
      change = changes.kernels(is_named(name), 2),
      alters_kernels = true,
      supposing = "with it twice as fast",
    }
  end,
}

---@param case PathCase
---@return PathFinding finding for a case in which no remedy is worth giving
function suspects.none(case)
  local time = on_path(case, "Compute")
  local evidence = "Compute fills " .. of_path(case, time)
  local words = ("No one change is predicted to gain 2%%. %s. See what_if."):format(evidence)
  return { code = "compute", cost = time, evidence = evidence, command = "what_if", text = words }
end

return suspects

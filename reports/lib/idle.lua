-- Why a GPU was idle. Each gap is divided by what became of the launch of the work that ends it.
local text = require("lib.text")

local idle = {}

---The GPU's clock drifts from the host's, so a wait can seem to return this long before its work ends.
idle.DRIFT_NS = 50000

---@type { key: string, label: string, phrase: string }[]
idle.causes = {
  { key = "unlaunched", label = "Host had not launched yet", phrase = "waiting for the host to launch work" },
  { key = "blocked", label = "Host blocked in a synchronizing call", phrase = "the host in synchronizing calls" },
  { key = "waiting", label = "Launched but waiting", phrase = "work that was launched but had not started" },
  { key = "unknown", label = "Unknown", phrase = "before work whose launch was not recorded" },
}

---The part of a gap before its launch returned, on the thread that launched.
---@type gpuan.Enclosing
idle.before_launch = { on = { after_process = "process", after_launch_tid = "tid" }, to = "launched" }

---The idle pieces of the timeline, each with a column of nanoseconds for every cause.
---@return gpuan.Table
function idle.gaps()
  local waits = gpuan.view("api_calls", { ignore = "all" }):where("name", require("lib.calls").waits)
  return require("lib.timeline").segments():filter("active = 0")
    :with("launched", "max(min(after_launch_end_ns, end_ns), start_ns)")
    :covered("blocked", waits, idle.before_launch)
    :with("unlaunched", "launched - start_ns - blocked")
    :with("waiting", "end_ns - launched")
    :with("unknown", "if(after_launch_id is null, duration_ns)")
end

---The idle time that follows synchronizing calls that drained the queue. Such a call takes away the host's lead, so
---it answers for later launches that are late, up to its own length. What is left of that passes to the next such
---call, since a short wait often follows a long one. Time in MPI is not their doing.
---@param gaps gpuan.Table
---@return integer ns
function idle.after_syncs(gaps)
  local calls = gpuan.view("api_calls", { ignore = "all" })
    :select { "id", "name", "process", "tid", "start_ns", "end_ns", "duration_ns" }
  -- A copy to pageable memory blocks, whatever its call is named.
  local to_pageable = gpuan.view("memcpys", { ignore = "all" }):where("dst_kind", "==", "Pageable")
    :select({ id = "launch_id" }):join(calls, { on = "id" }):where("start_ns")
  local waits = gpuan.concat({ calls:where("name", require("lib.calls").waits), to_pageable })
    :compute("end_ns", "end_ns", "+", idle.DRIFT_NS)
  local drains = gaps:innermost(waits, { on = idle.before_launch.on, to = "start_ns", prefix = "wait_" })
    :filter("wait_end_ns - :drift <= launched", { drift = idle.DRIFT_NS })
    :group({ by = { "gpu", "wait_id" }, start_ns = { "min", "start_ns" }, lead = { "max", "wait_duration_ns" } })
  if #drains == 0 then
    return 0
  end
  drains = drains:sort("start_ns"):lead("end_ns", "start_ns", { by = "gpu" })
    :compute("end_ns", "end_ns", "or", gaps:reduce("max", "end_ns"))
  local late = gaps:where("unlaunched", ">", 0):innermost(drains, { on = "gpu" }):where("outer_lead")
    :covered("in_mpi", gpuan.view("mpi_calls", { ignore = "all" }), idle.before_launch)
    :with("late", "max(unlaunched - in_mpi, 0)")
    :group { by = { "gpu", "outer_wait_id" }, late = { "sum", "late" } }
  -- The lowest that the balance of lead and lateness falls is the lateness that no lead covers.
  return drains:join(late, { on = { "gpu", wait_id = "outer_wait_id" } })
    :with("spare", "lead - coalesce(late, 0)"):running_sum("balance", "spare", "gpu")
    :group({ by = "gpu", late = { "sum", "late" }, lowest = { "min", "balance" } })
    :with("covered", "coalesce(late, 0) + min(lowest, 0)"):reduce("sum", "covered")
end

---@param time integer of after_syncs
---@param gaps gpuan.Table
---@return string clause
function idle.describe_syncs(time, gaps)
  return ("%s of the %s idle come from the host waiting for the GPU instead of running ahead"):format(
    text.duration(time), text.duration(gaps:reduce("sum", "duration_ns")))
end

---@param gaps gpuan.Table
---@param by? string
---@return gpuan.Table totals `idle`, and a column for each cause
function idle.totals(gaps, by)
  local sums = { by = by, idle = { "sum", "duration_ns" } }
  for _, cause in ipairs(idle.causes) do
    sums[cause.key] = { "sum", cause.key }
  end
  return gaps:group(sums)
end

---Says so if GPU work seems to start before the call that launched it; nil if none does.
---@param ops gpuan.Table
---@return string?
function idle.skew(ops)
  local early = ops:with("early", "launch_start_ns - start_ns"):filter("early > 0")
  if #early == 0 then
    return nil
  end
  return ("clock skew: %s up to %s before the call that launched it, so times that span host and GPU are off"):format(
    text.count(#early, "GPU operation starts", "GPU operations start"),
    text.duration(early:reduce("max", "early"))
  )
end

return idle

local devices = require("lib.devices")
local idle = require("lib.idle")
local text = require("lib.text")

local cause_columns = {
  devices.ordinal_column,
  { "Cause", "text", from = "cause" },
  { "Idle", "ns", from = "time", role = "sum" },
  { "Of Idle", "percent", from = "idle_share" },
  { "Of Span", "percent", from = "span_share" },
  devices.name_column,
}

local host_columns = {
  devices.ordinal_column,
  { "Activity", "text", from = "activity", help = "The kind of thing that the launching thread was in" },
  { "Name", "text", from = "doing" },
  table.unpack(cause_columns, 3),
}

local gap_columns = {
  devices.ordinal_column,
  { "Start", "timestamp", from = "start_ns" },
  { "Duration", "ns", from = "duration_ns" },
  { "Main Cause", "text", from = "cause" },
  { "Before", "text", from = "before_name" },
  { "After", "text", from = "after_name" },
  { "Range", "text", from = "range" },
  devices.name_column,
}

---@param gaps gpuan.Table
---@param count integer
---@return gpuan.Table
local function longest(gaps, count)
  -- Sorting only the gaps that can be among the longest saves most of the work.
  local least = count < #gaps and gaps:reduce("percentile", "duration_ns", 100 * (#gaps - count - 1) / #gaps) or 0
  gaps = gaps:where("duration_ns", ">=", math.floor(least)):sort("-duration_ns", "start_ns"):limit(count)
  local keys = {}
  for number, cause in ipairs(idle.causes) do
    keys[number] = cause.key
  end
  return gaps:derive("cause", keys, function(...)
    local times, main = { ... }, 1
    for number in ipairs(keys) do
      main = (times[number] or 0) > (times[main] or 0) and number or main
    end
    return idle.causes[main].label
  end)
end

---The innermost range that the launching thread was in for all of the gap until the launch, or else at the launch.
---@param gaps gpuan.Table
---@return gpuan.Table
local function with_ranges(gaps)
  gaps = gaps:innermost(gpuan.view("ranges", { ignore = "all" }), idle.before_launch)
  return gaps:with("range", "coalesce(if(launched > start_ns, outer_name), after_range_name)")
end

---@param gaps gpuan.Table
---@return gpuan.Table totals a row a GPU, with `span`, `idle` and the causes
local function totals_of(gaps)
  local timeline = require("lib.timeline")
  local spans = timeline.segments():group { by = "gpu", span = { "sum", "duration_ns" } }
  spans = timeline.join_totals(gpuan.view("gpu_ops"):group { by = "gpu" }, spans)
  return timeline.join_totals(spans, idle.totals(gaps, "gpu"))
end

---@param gaps gpuan.Table
---@return gpuan.Table
local function by_host(gaps)
  local host, samples, totals = require("lib.host"), require("lib.samples"), totals_of(gaps)
  local pieces, parts = host.fold_numbers(host.divide(samples.starved_times(gaps)), "doing"), {}
  local sampled = samples.divide(pieces:where("activity", "==", "Host"))
  if sampled then
    pieces = pieces:where("activity", "~=", "Host")
    parts[1] = sampled:where("activity")
    parts[2] = sampled:where("activity", "==", nil):set("activity", "Host"):set("doing", host.NOTHING)
  end
  parts[#parts + 1] = pieces:group { by = { "gpu", "activity", "doing" }, time = { "sum", "duration_ns" } }
  local starvation = samples.describe_starvation(gaps)
  if starvation then
    gpuan.note(starvation .. " See cpu_sample_sum:idle.")
  end
  for _, cause in ipairs { idle.causes[3], idle.causes[4] } do -- those that are not the host's
    parts[#parts + 1] = totals:select({ "gpu", time = cause.key }):set("activity", cause.label):where("time", ">", 0)
  end
  local drained = idle.after_syncs(gaps)
  if drained > 0 then
    gpuan.note(idle.describe_syncs(drained, gaps) .. "; see what_if:no-sync.")
  end
  return gpuan.concat(parts):join(totals, { on = "gpu" }):sort("-time", "activity", "doing")
    :percent("idle_share", "time", "idle"):percent("span_share", "time", "span")
end

---@param gaps gpuan.Table
---@return gpuan.Table
local function by_cause(gaps)
  local totals, parts = totals_of(gaps), {}
  for number, cause in ipairs(idle.causes) do
    parts[number] = totals:select({ "gpu", "span", "idle", time = cause.key }):set("cause", cause.label)
  end
  return gpuan.concat(parts):percent("idle_share", "time", "idle"):percent("span_share", "time", "span")
end

return report {
  title = "GPU Idle Time",
  help = [[
    Each GPU's idle time by cause; the causes add up to Idle in gpu_time_breakdown. A gap is the host's
    until the call that launches the next work returns, and counts as blocked while that call's thread
    is in a synchronizing call.]],
  needs = { "gpu_ops" },
  page = { table = { { order = 24 }, { order = 26, args = "gaps" } } },
  args = {
    by = { "text", default = "cause", choices = { "cause", "host" },
      help = "host says which call, operator, Python frame or range the launching thread was in" },
    gaps = { "flag", help = "List the longest gaps instead, with the work on both sides and the enclosing range" },
    top = { "count", default = 10, help = "Gaps to list" },
  },
  columns = function(args)
    return args.gaps and gap_columns or args.by == "host" and host_columns or cause_columns
  end,
  chart = function(args)
    local label = args.by == "host" and { "Device", "Activity", "Name" } or { "Device", "Cause" }
    return not args.gaps and { "bars", label = label, value = "Idle" } or nil
  end,
  run = function(args)
    local ops, gaps = gpuan.view("gpu_ops"), idle.gaps()
    local skew = idle.skew(ops)
    if skew then
      gpuan.warn(skew)
    end
    if args.gaps then
      return devices.label(with_ranges(longest(gaps, args.top)), ops)
    end
    for _, duration, before, after in longest(gaps, 1):each("duration_ns", "before_name", "after_name") do
      local format = "The longest gap is %s, between %s and %s. gpu_idle:gaps lists more."
      gpuan.note(format:format(text.duration(duration), gpuan.short_name(before), gpuan.short_name(after)))
    end
    return devices.label(args.by == "host" and by_host(gaps) or by_cause(gaps), ops):sort("device", "gpu")
  end,
}

local figure_lanes = require("lib.figure_lanes")

local SHOWN = { "lane", "start_ns", "end_ns", "class", "name", "critical", "process_order", "section" }

---@param kind string
---@param name string?
---@return string
local function class_of(kind, name)
  return kind == "kernel" and gpuan.kernel_class(name or "") or kind
end

---@param owner string?
---@param lane string
---@return string
local function lane_name(owner, lane)
  return owner and owner .. ", " .. lane or (lane:gsub("^%l", string.upper))
end

---@param ops gpuan.Table with `class`
---@return gpuan.Table
local function stream_rows(ops)
  return ops:join(figure_lanes.gpus(ops), { on = { "process", "gpu" } })
    :derive("lane", { "owner", "stream" }, function(owner, stream)
      return lane_name(owner, "stream " .. (stream or "?"))
    end):set("section", 2):sort("process_order", "device", "gpu", "stream", "start_ns"):select(SHOWN)
end

---The ranges of the processes that have work here, on the host's time.
---@param ops gpuan.Table
---@param from integer
---@param to integer
---@param levels integer
---@return gpuan.Table
local function range_rows(ops, from, to, levels)
  local thread = { "process", "tid" }
  local ranges = gpuan.view("ranges", { ignore = { "step", "time" } })
    :filter("domain is not 'Python' and end_ns > max(:from, start_ns) and start_ns < :to", { from = from, to = to })
    :join(figure_lanes.processes(ops), { on = "process" }):where("process_order")
    :select { "process", "tid", "owner", "process_order", "name", "start_ns", "end_ns" }:nest { by = thread }
  ranges = ranges:compute("level", "depth", "-", ranges:reduce("min", "depth") or 0):where("level", "<", levels)
  local threads = ranges:group({ by = thread }):sort("tid"):set("one", 1):running_sum("nth", "one", "process")
  local has_threads = (threads:reduce("max", "nth") or 0) > 1
  return ranges:join(threads, { on = thread }):derive("lane", { "owner", "nth", "level" }, function(owner, nth, level)
    local lane = has_threads and "thread " .. nth or "ranges"
    return lane_name(owner, level > 0 and ("%s, level %d"):format(lane, level + 1) or lane)
  end):set("class", "range"):with("critical", "null"):set("section", 1):sort("nth", "level", "start_ns"):select(SHOWN)
end

---@param ops gpuan.Table
---@return gpuan.Table ops with `critical`
---@return gpuan.Table path its pieces, in a lane of their own
local function with_path(ops)
  local critical, part = require("lib.path.critical"), require("lib.path.scope").filtered()
  local path = critical.find(part)
  local pieces = critical.pieces(path, part, true)
  critical.tell(critical.trust(path, part, pieces))
  local work = path.edges:where("type", "==", "work"):select({ "kind", id = "event_id" }):set("critical", 1)
  local is_work = { kernel = true, memcpy = true, memset = true, graph = true }
  pieces = pieces:derive("class", { "cause", "activity", "name" }, function(cause, activity, name)
    return is_work[activity] and class_of(activity, name) or (cause:gsub("^%u", string.lower))
  end)
  pieces = pieces:set("lane", "Critical path"):with("critical", "null"):set("process_order", 0):set("section", 0)
  return ops:join(work, { on = { "kind", "id" } }), pieces:sort("start_ns"):select(SHOWN)
end

return report {
  title = "GPU Timeline",
  help = [[
    Streams, copies and ranges over time, by class, for -f svg or -f tikz. Choose the part with --steps N,
    --filter-nvtx or --filter-time; events are cut to a time filter. Ranges are on the host's time, so with
    them the figure starts at the first launch.]],
  needs = { "gpu_ops" },
  args = {
    levels = { "count", default = 2, help = "Levels of nested ranges to show; 0 for none" },
    path = { "flag", help = "Add the critical path, and underline the work on it" },
  },
  columns = function(args)
    return {
      { "Lane", "text", from = "lane" },
      { "Start", "timestamp", from = "start_ns" },
      { "Duration", "ns", from = "duration_ns" },
      { "Class", "text", from = "class", help = "A kernel's, as in kernel_categories; else the kind of event" },
      { "Name", "text", from = "name" },
      args.path and { "On the Critical Path", "int", from = "critical", role = "figure" } or nil,
    }
  end,
  chart = function(args)
    local mark = args.path and "On the Critical Path" or nil
    return { "timeline", label = "Lane", x = "Start", value = "Duration", group = "Class", text = "Name", mark = mark }
  end,
  run = function(args)
    local ops, parts = gpuan.view("gpu_ops"):derive("class", { "kind", "name" }, class_of), {}
    local from, to = figure_lanes.window(ops:reduce("min", "start_ns"), ops:reduce("max", "end_ns"))
    if args.levels > 0 then
      local launched = figure_lanes.window(math.min(from, ops:reduce("min", "launch_start_ns") or from), to)
      parts[1] = range_rows(ops, launched, to, args.levels)
      from = #parts[1] > 0 and launched or from
    end
    if args.path then
      ops, parts[#parts + 1] = with_path(ops)
    else
      ops = ops:with("critical", "null")
    end
    parts[#parts + 1] = stream_rows(ops)
    if require("lib.timeline").has_holes() then
      gpuan.note("The filters leave out work that ran in this time, so a gap may not be idle time.")
    end
    local short = ops:where("kind", "==", "kernel"):group({ by = "name" }):shorten("short", "name")
    return gpuan.concat(parts):compute("start_ns", "start_ns", "max", from):compute("end_ns", "end_ns", "min", to)
      :with("duration_ns", "end_ns - start_ns"):where("duration_ns", ">=", 0)
      :join(short, { on = "name" }):with("name", "coalesce(short, name)"):sort("process_order", "section")
  end,
}

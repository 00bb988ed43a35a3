-- Sorts the filtered events into tracks, for timeline.c.
-- luacheck: read globals gpuan
local _, import = ...

local tracks = import("export/timeline_tracks")

local timeline = {}

---@class TimelinePart
---@field rows gpuan.Table
---@field place string[] the columns that decide an event's track
---@field track fun(place: gpuan.Row): TimelineTrack
---@field arguments string[]

---The track of each thread's CUDA calls.
---@type table<string, TimelineTrack>
local call_tracks = {}

---@param x integer?
---@param y integer?
---@param z integer?
---@return string?
local function dimensions(x, y, z)
  return x and ("%d x %d x %d"):format(x, y or 1, z or 1)
end

---Settled among all the capture's kernels, so that filters do not change them.
---@return gpuan.Table names `name` and `short`
---@return table<string, string> short
local function kernel_names()
  local kernels, names = gpuan.view("kernels", { ignore = "all" }):group({ by = "name" }):where("name"), {}
  for number, name in kernels:each("name") do
    names[number] = name
  end
  local short = import("present/naming").map(names, true)
  return kernels:derive("short", "name", function(name)
    return short[name]
  end), short
end

---@param kind string
---@param name string?
---@return string?
local function class_of(kind, name)
  return kind == "kernel" and gpuan.kernel_class(name or "") or nil
end

---@param short table<string, string>
---@param path gpuan.Table? the pieces of the critical path
---@return TimelinePart
local function gpu_part(short, path)
  local kernels = gpuan.view("kernels")
    :derive("grid", { "grid_x", "grid_y", "grid_z" }, dimensions)
    :derive("block", { "block_x", "block_y", "block_z" }, dimensions)
    :derive("cluster", { "cluster_x", "cluster_y", "cluster_z" }, dimensions)
    :compute("shared_bytes", "static_shared_bytes", "+", "dynamic_shared_bytes")
    :derive("class", { "kind", "name" }, class_of)
    :derive("full_name", "name", function(name)
      return short[name] ~= name and name
    end)
    :derive("name", "name", function(name)
      return short[name]
    end)
  local collectives = gpuan.view("attributes"):where("key", "==", "Collective name")
  kernels = kernels:join(collectives:select { attributes = "set_id", collective = "text_value" }, { on = "attributes" })
  local ops = gpuan.concat({ kernels, gpuan.view("memcpys"), gpuan.view("memsets"), gpuan.view("graphs") })
    :with("operator", "operator_name"):with("range", "range_name"):with("launch", "launch_name")
  if path then
    local ends = { "process", "stream", "end_ns" }
    local work = path:where("type", "==", "work"):select(ends):set("critical", 1)
    ops = ops:join(work, { on = ends })
  end
  return {
    rows = ops,
    place = { "device", "gpu", "gpu_name", "stream", "stream_name" },
    track = tracks.stream,
    arguments = { "step", "collective", "operator", "range", "launch", "class", "grid", "block", "cluster", "registers",
      "shared_bytes", "executed_shared_bytes", "graph", "bytes", "src_kind", "dst_kind", "full_name",
      path and "critical" or nil },
  }
end

---@param place gpuan.Row
---@return string
local function range_label(place)
  local label = place.style == "StartEnd" and "Start/end ranges" or "Ranges"
  local domain = place.domain or (place.domain_id or 0) ~= 0 and ("domain %d"):format(place.domain_id)
  return domain and ("%s: %s"):format(label, domain) or label
end

---A thread's tracks, from the top.
local host_views = {
  {
    view = "ranges",
    kind = "range",
    label = range_label,
    place = { "style", "domain", "domain_id" },
    arguments = { "category", "category_name", "payload", "real_payload", "end_tid", "unfinished" },
  },
  {
    view = "marks",
    kind = "mark",
    label = "Marks",
    arguments = { "domain", "category", "category_name", "payload", "real_payload" },
  },
  { view = "operators", kind = "operator", label = "Operators", arguments = { "sequence" } },
  { view = "mpi_calls", kind = "mpi", label = "MPI calls", arguments = { "bytes", "peer_rank", "root_rank", "tag" } },
  { view = "openacc_calls", kind = "openacc", label = "OpenACC", arguments = { "file", "line", "bytes" } },
  { view = "api_calls", kind = "api", label = "CUDA calls", arguments = { "result" } },
  { view = "os_calls", kind = "os", label = "OS calls", role = "background", arguments = { "bytes" } },
  { view = "overheads", kind = "overhead", label = "Overhead", role = "background", arguments = { "cause" } },
}

---@param rows gpuan.Table
---@param column string
---@return gpuan.Table
local function without_zeros(rows, column)
  return rows:compute("is_set", column, "~=", 0):compute(column, column, "if", "is_set")
end

---A PyTorch trace has each operator as a range too.
---@param ranges gpuan.Table
---@return gpuan.Table
local function without_operators(ranges)
  local same = { "process", "tid", "start_ns", "duration_ns", "name" }
  local operators = gpuan.view("operators"):select(same):set("is_operator", 1)
  return #operators > 0 and ranges:join(operators, { on = same }):where("is_operator", "==", nil) or ranges
end

---@param order integer
---@param host table an item of host_views
---@param is_page boolean
---@return TimelinePart
local function host_part(order, host, is_page)
  local rows = gpuan.view(host.view):set("kind", host.kind)
  if host.view == "api_calls" then
    rows = without_zeros(rows, "result"):compute("call_id", "id", "+", 0)
  elseif host.view == "ranges" then
    rows = without_zeros(is_page and without_operators(rows) or rows, "unfinished")
  elseif host.view == "marks" then
    rows = rows:set("duration_ns", nil)
  end
  return {
    rows = rows,
    place = { "tid", "thread_name", table.unpack(host.place or {}) },
    track = function(place)
      local label = type(host.label) == "string" and host.label or host.label(place)
      local track = tracks.child(tracks.thread(place), host.role or "events", { order, label }, label)
      if host.view == "api_calls" then
        call_tracks[tracks.thread_key(place.process, place.tid)] = track
      end
      return track
    end,
    arguments = host.arguments or {},
  }
end

---@param order integer
---@param label string
---@param steps gpuan.Table
---@return TimelinePart
local function step_part(order, label, steps)
  return {
    rows = steps:set("kind", "step"):with("range", "name"):derive("name", "step", function(step)
      return ("Step %d"):format(step)
    end),
    place = {},
    track = function(place)
      return tracks.child(tracks.process(place), "steps", { 0, order }, label)
    end,
    arguments = { "step", "state", "loop", "origin", "range", "step_ns", "operations", "gpu_end_ns" },
  }
end

local work_kinds = { kernel = true, memcpy = true, memset = true, graph = true }

---Each piece is drawn on its own rank's clock, above the event that it stands for.
---@param path gpuan.Table
---@param short table<string, string>
---@return TimelinePart
local function path_part(path, short)
  local rows = path:compute("start_ns", "start_ns", "-", "shift"):set("kind", "path")
    :derive("class", { "cause", "activity", "name" }, function(cause, activity, name)
      return work_kinds[activity] and (class_of(activity, name) or activity) or cause:gsub("^%u", string.lower)
    end)
    :derive("name", "name", function(name)
      return short[name] or name
    end)
  local arguments = { "cause", "class", "rank", "pid" }
  return { rows = rows:set("source", nil), place = {}, track = tracks.path, arguments = arguments }
end

---Makes the part's tracks, and adds `slot`, the index in `slots` of each event's own.
---@param part TimelinePart
---@param slots TimelineTrack[]
local function find_tracks(part, slots)
  local columns = { "process", "pid", "rank", "source", table.unpack(part.place) }
  part.rows = part.rows:derive("slot", columns, function(...)
    local place = {}
    for index, column in ipairs(columns) do
      place[column] = select(index, ...)
    end
    slots[#slots + 1] = part.track(place)
    return #slots
  end)
end

local function skip_if_filtered_out()
  for _, view in ipairs { "gpu_ops", "api_calls", "ranges", "os_calls" } do
    local reason = gpuan.filtered_out(view)
    if reason then
      gpuan.skip(reason)
    end
  end
end

---@param part TimelinePart
---@param slots TimelineTrack[] numbered by now
---@return gpuan.Table events with the columns that timeline.h lists
local function events_of(part, slots)
  local columns = { "track", "start_ns", "duration_ns", "name", "kind", "call_id", "launch_id", "launch_start_ns",
    "launch_track" }
  local rows, has = part.rows, {}
  for _, column in ipairs(rows:columns()) do
    has[column] = true
  end
  for _, column in ipairs { "call_id", "launch_id", "launch_start_ns", "launch_tid" } do
    rows = has[column] and rows or rows:set(column, nil)
  end
  rows = rows:derive("track", "slot", function(slot)
    return slots[slot].number
  end):derive("launch_track", { "process", "launch_tid" }, function(process, tid)
    local track = tid and call_tracks[tracks.thread_key(process, tid)]
    return track and track.number
  end)
  table.move(part.arguments, 1, #part.arguments, #columns + 1, columns)
  return rows:select(columns):sort("start_ns", "-duration_ns")
end

---@return gpuan.Table? pieces
local function critical_path()
  local runner = import("report/runner")
  return #gpuan.view("gpu_ops") > 0 and runner.run(runner.load("critical_path:trace")) or nil --[[@as gpuan.Table?]]
end

---@param is_page boolean
---@param with_path boolean
---@return table timeline Tables of events, GPU work first, with `tracks`, `names`, `earliest` and `why_no_kernels`
function timeline.build(is_page, with_path)
  local names, short = kernel_names()
  local path = with_path and critical_path() or nil
  local parts, slots = { gpu_part(short, path) }, {}
  local count = #parts[1].rows
  for order, host in ipairs(host_views) do
    parts[#parts + 1] = host_part(order, host, is_page)
    count = count + #parts[#parts].rows
  end
  local steps = gpuan.view("steps"):limit(count > 0 and -1 or 0) -- alone, they would hide that the filters keep nothing
  local on_gpu = steps:where("gpu_start_ns"):with("start_ns", "gpu_start_ns")
    :with("duration_ns", "gpu_end_ns - start_ns")
  parts[#parts + 1] = step_part(1, "Steps on the host", steps:where("host_ns"))
  parts[#parts + 1] = step_part(2, "Steps on the GPU", on_gpu)
  parts[#parts + 1] = path and path_part(path, short)
  for _, part in ipairs(parts) do
    find_tracks(part, slots)
  end
  local built = { tracks = tracks.list(), names = names }
  for _, part in ipairs(parts) do
    if #part.rows > 0 then
      built[#built + 1] = events_of(part, slots)
      built.earliest = math.min(built.earliest or math.maxinteger, part.rows:reduce("min", "start_ns") or 0)
    end
  end
  if #built == 0 then
    skip_if_filtered_out()
  end
  built.why_no_kernels = #gpuan.view("kernels") == 0 and require("stdlib.no_data").reason("kernels") or nil
  return built
end

return timeline

local samples = require("lib.samples")
local text = require("lib.text")

local thread = { "process", "tid" }

---@param label string
---@return string frame without what separates frames and lines
local function as_frame(label)
  return (label:gsub(";", ","):gsub("%c", " "))
end

---@param tree gpuan.Table `id`, `parent_id` and `label`; a row with no label is passed over
---@return fun(id: integer?): string? path the labels from the root down, each followed by ";"
local function paths_in(tree)
  local parents, labels = {}, {}
  for _, id, parent, label in tree:derive("label", "label", function(label)
    return label and as_frame(label)
  end):each("id", "parent_id", "label") do
    parents[id], labels[id] = parent, label
  end
  return function(id)
    local inward, outward = {}, {}
    while id do
      outward[#outward + 1], id = labels[id], parents[id]
    end
    for depth = #outward, 1, -1 do
      inward[#inward + 1] = outward[depth] .. ";"
    end
    return inward[1] and table.concat(inward)
  end
end

---@param args table<string, any>
---@return gpuan.Table
local function cpu_stacks(args)
  local all = samples.chosen(args.idle)
  local rows = samples.with_callers(all)
  if #rows > 0 and #rows < #all then
    gpuan.note(("Only %d of %s have call stacks; the rest are left out."):format(#rows, text.count(#all, "sample")))
  end
  local frames = samples.frames():derive("label", { "function", "module" }, function(name, module)
    return name == samples.UNKNOWN and module ~= name and ("[%s]"):format(module:match("^%[(.*)%]$") or module) or name
  end)
  -- Neighbours in one module that both lack names cannot be told apart, so they are one frame.
  local path_of = paths_in(frames:join(frames:select { parent_id = "id", of_parent = "label" }, { on = "parent_id" })
    :with("label", 'if("function" <> :unknown or of_parent is not label, label)', { unknown = samples.UNKNOWN }))
  rows = (#rows > 0 and rows or all):join(gpuan.view("processes", { ignore = "all" }):select { "process", "name" },
    { on = "process" }):with("root", args.threads and "coalesce(thread_name, name)" or "coalesce(name, thread_name)")
  local by = { "root", "stack", "stack_extent", args.threads and "tid" or nil }
  return rows:group({ by = by, weight = { "count" } }):derive("path", by, function(root, stack, extent, tid)
    root = as_frame(root or "process") .. (tid and (" (%d);"):format(tid) or ";")
    return root .. (extent == "cut" and "(cut);" or "") .. (path_of(stack) or samples.UNKNOWN .. ";"):sub(1, -2)
  end)
end

---What can lie around a launch, and what to say if the capture has none of it.
---@type table<string, fun(): gpuan.Table, string>
local spans_of = {
  range = function()
    return samples.ranges(), require("lib.no_data").reason("ranges")
  end,
  operator = function()
    return gpuan.view("operators", { ignore = "all" }):with("label", "name"), require("lib.no_data").reason("operators")
  end,
  python = function()
    return gpuan.view("ranges", { ignore = "all" }):where("domain", "==", "Python"):with("label", "name"),
      "the capture has no Python frames; record with torch.profiler.profile(with_stack=True)"
  end,
}

---Spans with the same labels from the root down share a node, so that its path is spelled out once.
---@param spans gpuan.Table nested
---@return gpuan.Table spans with `node`
---@return gpuan.Table tree of the nodes, for paths_in
local function with_nodes(spans)
  local node_of, known, count = {}, {}, 0
  spans = spans:sort("depth"):derive("node", { "id", "parent_id", "label" }, function(id, parent, label)
    local key = (node_of[parent] or "") .. (label and ";" .. label or "")
    if not known[key] then
      count = count + 1
      known[key] = count
    end
    node_of[id] = known[key]
    return node_of[id]
  end)
  local tree = spans:join(spans:select { parent_id = "id", parent_node = "node" }, { on = "parent_id" })
    :group { by = "node", parent_id = { "first", "parent_node" }, label = { "first", "label" } }
  return spans, tree:select { "parent_id", "label", id = "node" }
end

---GPU work under the spans in which its launch starts. What autograd's threads launch also lies under the spans
---around backward().
---@param by string
---@return gpuan.Table
local function gpu_stacks(by)
  local work = gpuan.view("gpu_ops")
  local spans, why_none = spans_of[by]()
  if #work == 0 or #spans == 0 then
    gpuan.skip(#work == 0 and require("lib.no_data").reason("gpu_ops") or why_none)
  end
  spans = spans:select({ "id", "process", "tid", "start_ns", "end_ns", "label" }):nest { by = thread }
  local placed, tree = with_nodes(spans)
  local path_of, at_launch = paths_in(tree), { from = "launch_start_ns", to = "launch_start_ns" }
  work = require("lib.autograd").with_callers(work, "launch_id")
  for prefix, tid in pairs { own_ = "launch_tid", calling_ = "caller_tid" } do
    at_launch.prefix, at_launch.on = prefix, { "process", [tid] = "tid" }
    work = work:innermost(placed:select { "node", "process", "tid", "start_ns", "end_ns" }, at_launch)
  end
  local keys = { "calling_node", "own_node", "is_launched", "kind", "name" }
  return work:with("is_launched", "launch_id is not null"):group({ by = keys, weight = { "sum", "duration_ns" } })
    :derive("path", keys, function(calling, own, is_launched, kind, name)
      local path = (path_of(calling) or "") .. (path_of(own) or "")
      if path == "" then
        path = is_launched and ("(no %s);"):format(by == "python" and "Python frame" or by) or "(no launch);"
      end
      return path .. as_frame(name and kind == "kernel" and gpuan.short_name(name) or name or samples.UNKNOWN)
    end)
end

return report {
  title = "Flame Graph",
  help = [[
    Stacks, outermost frame first, with their CPU samples or the GPU time launched in them. Draw it with -f svg, or
    write it for other viewers with -f folded.]],
  args = {
    by = { "text", default = "cpu", choices = { "cpu", "range", "operator", "python" },
      help = "CPU samples by call stack, or GPU time by range, operator or Python stack" },
    idle = { "flag", help = "Only the CPU samples of a launching thread while its GPU waited for the launch" },
    threads = { "flag", help = "Keep the CPU samples of threads apart" },
  },
  columns = function(args)
    return {
      args.by == "cpu" and { "Samples", "count", from = "weight" }
        or { "GPU Time", "ns", from = "weight", role = "sum" },
      { "Stack", "text", from = "path" },
    }
  end,
  chart = function(args)
    return { "flame", label = "Stack", value = args.by == "cpu" and "Samples" or "GPU Time" }
  end,
  run = function(args)
    if args.by ~= "cpu" and (args.idle or args.threads) then
      gpuan.warn("idle and threads apply only to CPU samples, and are ignored")
    end
    local stacks = args.by == "cpu" and cpu_stacks(args) or gpu_stacks(args.by)
    return stacks:group({ by = "path", weight = { "sum", "weight" } }):filter("weight > 0"):sort("-weight", "path")
  end,
}

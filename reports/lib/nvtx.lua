-- NVTX ranges as the nsys-compatible reports name, nest and project them.
local nvtx = {}

---@type gpuan.Column
nvtx.style_column = { "Style", "text", from = "style", help = "PushPop or StartEnd" }
---@type gpuan.Column
nvtx.label_column = { "Range", "text", from = "label", help = "Domain and name" }
---@type gpuan.Column[]
nvtx.tree_columns = {
  { "Lvl", "int", from = "depth", help = "Ranges around this one" },
  { "NumChild", "count", from = "children", role = "figure", help = "Ranges directly inside it" },
  { "RangeId", "int", from = "id" },
  { "ParentId", "int", from = "parent_id" },
  { "RangeStack", "text", from = "stack", help = "Ids from the outermost range to this one" },
}

---@param ranges gpuan.Table
---@return gpuan.Table
local function labelled(ranges)
  local unfinished = #ranges:where("unfinished", "==", 1)
  if unfinished > 0 then
    local counted = require("lib.text").count(unfinished, "range was", "ranges were")
    gpuan.note(("%s still open when the capture ended, and closed there."):format(counted))
  end
  return ranges:derive("label", { "domain", "name" }, function(domain, name)
    return (domain or "") .. ":" .. (name or "")
  end)
end

---@return string? reason if the capture has GPU work, and no call that could have launched it
function nvtx.why_no_launches()
  local all = { ignore = "all" }
  if #gpuan.view("api_calls", all) == 0 and #gpuan.view("gpu_ops", all) > 0 then
    return "only its launch puts GPU work in a range, and " .. require("lib.no_data").reason("api_calls")
  end
end

---Ranges with their `label`, "domain:name". There may be none.
---@return gpuan.Table
function nvtx.all_ranges()
  return labelled(gpuan.view("ranges"))
end

---Ranges with their `label`, "domain:name". Skips the report if there are none.
---@param style? string only those of this style
---@return gpuan.Table
function nvtx.ranges(style)
  local ranges = gpuan.view("ranges")
  ranges = style and ranges:where("style", "==", style) or ranges
  if #ranges == 0 then
    gpuan.skip(style and #gpuan.view("ranges") > 0 and ("no range is of the style %s"):format(style)
      or require("lib.no_data").reason("ranges"))
  end
  return labelled(ranges)
end

---Adds `children` and `child_time` to ranges that have `parent_id`.
---@param ranges gpuan.Table
---@return gpuan.Table
function nvtx.with_children(ranges)
  local families = ranges:where("parent_id"):group {
    by = "parent_id",
    children = { "count" },
    child_time = { "sum", "duration_ns" },
  }
  ranges = ranges:join(families, { on = { id = "parent_id" } })
  return ranges:compute("children", "children", "or", 0):compute("child_time", "child_time", "or", 0)
end

---Sorts ranges so that parents come first, and adds `stack`.
---@param ranges gpuan.Table
---@return gpuan.Table
function nvtx.with_stacks(ranges)
  return ranges:path({ as = "stack", before = ":" }):sort("start_ns", "-duration_ns", "depth", "label")
end

---Calls an interval method on operations' launch calls and the ranges of the launching thread.
---A range that ends on another thread encloses nothing.
---@param method "within"|"within_keys"|"group_within"|"stats_within"|"innermost"
---@param ops gpuan.Table
---@param ranges gpuan.Table
---@param options table<string, any> the method's own; `on` is one more column to match
---@return gpuan.Table
function nvtx.match_launches(method, ops, ranges, options)
  options.on = { "process", options.on, launch_tid = "tid" }
  options.from, options.to = "launch_start_ns", "launch_end_ns"
  return ops[method](ops, ranges:where("end_tid", "==", nil), options)
end

---Pairs each launched operation with every range around its launch call, whose columns get the prefix `outer_`.
---@param ops gpuan.Table
---@param ranges gpuan.Table
---@param keep_unenclosed? boolean
---@return gpuan.Table
function nvtx.around_launches(ops, ranges, keep_unenclosed)
  return nvtx.match_launches("within", ops, ranges, { keep = keep_unenclosed })
end

---@type gpuan.Argument
nvtx.backward_argument = {
  "flag",
  help = "Count PyTorch's backward pass in the ranges around backward(), which nsys does not",
}

---@param ops gpuan.Table
---@param ranges gpuan.Table
---@return gpuan.Table ops those launched by a thread that has no range at all
local function of_threads_without_ranges(ops, ranges)
  local launcher = { "process", "launch_tid" }
  local bare = ops:group({ by = launcher }):where("launch_tid")
    :join(ranges:group { by = { "process", "tid" } }, { on = { "process", launch_tid = "tid" }, prefix = "annotated_" })
    :where("annotated_tid", "==", nil):set("is_bare", 1)
  return #bare > 0 and ops:join(bare, { on = launcher }):where("is_bare") or ops:limit(0)
end

---@param ops gpuan.Table
---@return string amount as in "313 ms of kernels and 3.20 ms of copies"
local function describe_work(ops)
  local parts = {}
  for _, part in ipairs { { "kernels", "kind = 'kernel'" }, { "copies", "kind != 'kernel'" } } do
    local some = ops:filter(part[2])
    if #some > 0 then
      parts[#parts + 1] = ("%s of %s"):format(require("lib.text").duration(some:reduce("sum", "duration_ns")), part[1])
    end
  end
  return table.concat(parts, " and ")
end

---@param ops gpuan.Table
---@param ranges gpuan.Table
---@param on table<string|integer, string>
---@param format string takes the work launched while a range was open, and the range with the most of it
local function note_work_in(ops, ranges, on, format)
  local function around(rows, among, prefix)
    return rows:innermost(among, { on = on, from = "launch_start_ns", to = "launch_end_ns", prefix = prefix })
  end
  local inside = #ops > 0 and around(ops, ranges:where("end_tid", "==", nil), "outer_"):where("outer_id") or ops
  if #inside > 0 then
    local names = around(inside, ranges:filter("domain is not 'Python'"), "annotated_")
      :with("range", "coalesce(annotated_name, outer_name, '')")
      :group { by = "range", time = { "sum", "duration_ns" } }
    gpuan.note(format:format(describe_work(inside), names:sort("-time", "range"):get(1, "range")))
  end
end

---As in nsys, a range has only its own thread's launches. Says what that leaves out, unless `args.backward` adds it.
---@param ops gpuan.Table
---@param ranges gpuan.Table
---@param args? table<string, any>
---@return gpuan.Table backward with `args.backward`, autograd's launches as if their caller had made them; else no rows
function nvtx.of_other_threads(ops, ranges, args)
  local autograd = require("lib.autograd")
  local bare = of_threads_without_ranges(ops, ranges):where("kind", "==", "kernel")
  note_work_in(autograd.with_callers(bare, "launch_id"):where("caller_tid", "==", nil), ranges, { "process" },
    "%s are in no range: another thread launched them while one such as '%s' was open. "
      .. "--launched-in RANGE --any-thread selects them.")
  local backward = autograd.with_callers(ops, "launch_id"):where("caller_tid")
  backward = #backward > 0 and backward:with("launch_tid", "caller_tid"):select(ops:columns()) or ops:limit(0)
  if args and args.backward then
    return backward
  end
  note_work_in(backward, ranges, { "process", launch_tid = "tid" },
    "%s were launched by another thread, autograd's, and are missing from '%s' and any other range around "
      .. "backward(). Add :backward to the report's name to count them, or select them with --launched-in RANGE.")
  return ops:limit(0)
end

---The ranges that launched kernels, copies or memsets, with `gpu_start`, `gpu_time` and `ops`, nested among themselves.
---@param args? table<string, any>
---@return gpuan.Table
function nvtx.projected(args)
  local ranges = nvtx.ranges()
  local launches = gpuan.view("gpu_ops"):where("kind", "~=", "graph"):where("launch_id")
  local backward = nvtx.of_other_threads(launches, ranges, args)
  launches = #backward > 0 and gpuan.concat { launches, backward } or launches
  if launches:reduce("distinct", "launch_id") < #launches then -- a graph's nodes count as one operation
    local call = { "launch_id", "launch_tid" }
    local ends = launches:group { by = call, start_ns = { "min", "start_ns" }, end_ns = { "max", "end_ns" } }
    launches = ends:join(launches, { on = call })
  end
  local projections = nvtx.match_launches("group_within", launches, ranges, {
    prefix = "",
    ops = { "count" },
    gpu_start = { "min", "start_ns" },
    gpu_end = { "max", "end_ns" },
  })
  if #projections == 0 then
    gpuan.skip(nvtx.why_no_launches() or #launches == 0 and require("lib.no_data").reason("gpu_ops")
      or "no GPU work was launched inside a range")
  end
  ranges = projections:with("outer_id", "id"):compute("gpu_time", "gpu_end", "-", "gpu_start")
  return nvtx.with_children(ranges:nest { by = { "process", "tid" } })
end

return nvtx

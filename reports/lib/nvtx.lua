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
  local unfinished = #ranges:where("unfinished", "==", 1)
  if unfinished > 0 then
    local counted = require("lib.text").count(unfinished, "range was", "ranges were")
    gpuan.note(("%s still open when the capture ended, and closed there."):format(counted))
  end
  return ranges:derive("label", { "domain", "name" }, function(domain, name)
    return (domain or "") .. ":" .. (name or "")
  end)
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
  local stacks = {}
  ranges = ranges:sort("start_ns", "-duration_ns", "depth", "label")
  return ranges:derive("stack", { "id", "parent_id", "children" }, function(id, parent, children)
    local stack = (stacks[parent or -1] or "") .. ":" .. id
    stacks[id] = children > 0 and stack or nil
    return stack
  end)
end

---Pairs each launched operation with every range around its launch call, whose columns get the prefix `outer_`.
---A range that ends on another thread encloses nothing.
---@param ops gpuan.Table
---@param ranges gpuan.Table
---@param keep_unenclosed? boolean
---@return gpuan.Table
function nvtx.around_launches(ops, ranges, keep_unenclosed)
  return ops:within(ranges:where("end_tid", "==", nil), {
    on = { "process", launch_tid = "tid" },
    from = "launch_start_ns",
    to = "launch_end_ns",
    keep = keep_unenclosed,
  })
end

---The ranges that launched kernels, copies or memsets, with `gpu_start`, `gpu_time` and `ops`, nested among themselves.
---@return gpuan.Table
function nvtx.projected()
  local ranges = nvtx.ranges()
  local launches = gpuan.view("gpu_ops"):where("kind", "~=", "graph"):where("launch_id")
  if launches:reduce("distinct", "launch_id") < #launches then -- a graph's nodes count as one operation
    local ends = launches:group { by = "launch_id", start_ns = { "min", "start_ns" }, end_ns = { "max", "end_ns" } }
    launches = ends:join(launches, { on = "launch_id" })
  end
  local projections = nvtx.around_launches(launches, ranges):group {
    by = "outer_id",
    ops = { "count" },
    gpu_start = { "min", "start_ns" },
    gpu_end = { "max", "end_ns" },
  }
  if #projections == 0 then
    gpuan.skip(#launches == 0 and require("lib.no_data").reason("gpu_ops") or "no GPU work was launched inside a range")
  end
  ranges = projections:join(ranges, { on = { outer_id = "id" } }):compute("gpu_time", "gpu_end", "-", "gpu_start")
  return nvtx.with_children(ranges:nest { by = { "process", "tid" } })
end

return nvtx

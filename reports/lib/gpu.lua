-- GPU work as the nsys-compatible reports name it.
local text = require("lib.text")

local gpu = {}

---@type table<string, gpuan.Argument>
gpu.name_args = {
  base = { "flag", help = "Name kernels by their function alone, without template or function arguments" },
  mangled = { "flag", help = "Use mangled kernel names, where the capture has them" },
}

---@type table<string, gpuan.Argument>
gpu.range_name_args = {
  base = gpu.name_args.base,
  mangled = gpu.name_args.mangled,
  ["nvtx-name"] = { "flag", help = "Put the innermost NVTX range around the launch before each kernel's name" },
}

---@type gpuan.Column[]
gpu.shape_columns = { { "GridXYZ", "text", from = "grid" }, { "BlockXYZ", "text", from = "block" } }

---What graphs recorded whole hide, and how to see it; nil if there are none.
---@return string?
function gpu.hidden_by_graphs()
  local graphs = gpuan.view("graphs")
  if #graphs == 0 then
    return nil
  end
  local hidden = graphs:reduce("sum", "duration_ns")
  local whole = hidden + gpuan.view("kernels"):reduce("sum", "duration_ns")
  return ("%s, recorded whole, hide the kernels of %s (%.1f%% of kernel and graph time); "
    .. "record with --cuda-graph-trace=node to see them"):format(
    text.count(#graphs, "graph execution"),
    text.duration(hidden),
    100 * hidden / math.max(whole, 1)
  )
end

function gpu.warn_of_graphs()
  local hidden = gpu.hidden_by_graphs()
  if hidden then
    gpuan.warn(hidden)
  end
end

---Kernels, with `name` in the form that `gpu.range_name_args` choose.
---@param args table<string, any>
---@return gpuan.Table
function gpu.kernels(args)
  local kernels = gpuan.view("kernels")
  gpu.warn_of_graphs()
  if args.base or args.mangled then
    kernels = kernels:compute("name", args.base and "base_name" or "mangled_name", "or", "name")
  end
  if args["nvtx-name"] then
    kernels = kernels:derive("name", { "range_name", "name" }, function(range, name)
      return range and range .. "/" .. name or name
    end)
  end
  return kernels
end

---Adds `grid` and `block`, as in "  64    1    1".
---@param kernels gpuan.Table
---@return gpuan.Table
function gpu.with_shapes(kernels)
  for _, part in ipairs { "grid", "block" } do
    kernels = kernels:derive(part, { part .. "_x", part .. "_y", part .. "_z" }, function(x, y, z)
      return x and ("%4d %4d %4d"):format(x, y or 1, z or 1)
    end)
  end
  return kernels
end

---The rows of the tables. Skips the report, with the reason that `view` is empty, if there are none.
---@param tables gpuan.Table[]
---@param view string
---@return gpuan.Table
function gpu.concat_or_skip(tables, view)
  local rows = gpuan.concat(tables)
  if #rows == 0 then
    gpuan.skip(gpuan.filtered_out("gpu_ops") or require("lib.no_data").reason(view))
  end
  return rows
end

---Memcpys and memsets.
---@return gpuan.Table
function gpu.memory_ops()
  return gpu.concat_or_skip({ gpuan.view("memcpys"), gpuan.view("memsets") }, "memcpys")
end

---Kernels, memcpys and memsets, each with nsys's `category`.
---@param args table<string, any>
---@param ... gpuan.Table more rows to go with them
---@return gpuan.Table
function gpu.categorized_ops(args, ...)
  return gpu.concat_or_skip({
    gpu.kernels(args):set("category", "CUDA_KERNEL"),
    gpuan.view("memcpys"):set("category", "MEMORY_OPER"),
    gpuan.view("memsets"):set("category", "MEMORY_OPER"),
    ...,
  }, "kernels")
end

---@type gpuan.Column[]
gpu.category_labels = { { "Category", "text", from = "category" }, { "Operation", "text", from = "name" } }

---Kernels whose launch was recorded, with the times `api`, `queue` (NULL if the kernel started before the
---call returned) and `total`, from the call's start until both have ended.
---@param args table<string, any>
---@return gpuan.Table
function gpu.launches(args)
  local all = gpu.kernels(args)
  local kernels = all:where("launch_id")
  if #kernels == 0 then
    gpuan.skip("no kernel's launch call was recorded")
  elseif #kernels < #all then
    gpuan.note(("Left out: %s with no recorded launch call."):format(text.count(#all - #kernels, "kernel")))
  end
  local skew = require("lib.idle").skew(kernels)
  if skew then
    gpuan.warn(skew)
  end
  return kernels
    :with("api", "launch_end_ns - launch_start_ns")
    :with("queue", "if(start_ns >= launch_end_ns, start_ns - launch_end_ns)")
    :with("total", "max(end_ns, launch_end_ns) - launch_start_ns")
end

return gpu

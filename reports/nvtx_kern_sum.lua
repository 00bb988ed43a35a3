local gpu = require("lib.gpu")
local nvtx = require("lib.nvtx")
local summary = require("lib.summary")

---With more names than this open around the average launch, it pays to look for those that stay open.
local MOST_OPEN_NAMES = 16

---@param launched gpuan.Table
---@param ranges gpuan.Table
---@param limit? integer
---@return gpuan.Table? rows one for each kernel and each name open around its launch, or none; nil past the limit
local function under_each_name(launched, ranges, limit)
  return nvtx.match_launches("within_keys", launched, ranges,
    { keys = { "label", "style" }, by = "name", keep = true, limit = limit })
end

---Sums up the names for which a row for each range and kernel name is less than a row for each launch.
---@param launched gpuan.Table
---@param ranges gpuan.Table
---@return gpuan.Table rows as under_each_name gives them, without those names
---@return gpuan.Table sums of those names
local function with_long_ranges_apart(launched, ranges)
  local thread, key = { "process", tid = "launch_tid" }, { "label", "style", "process", "tid" }
  local names = launched:group { by = { "process", "launch_tid", "name" }, launches = { "count" } }
  local threads = names:group { by = { "process", "launch_tid" }, names = { "count" }, all = { "sum", "launches" } }
  ranges = nvtx.match_launches("group_within", launched, ranges, { prefix = "", launches = { "count" } })
  local costs = ranges:group({ by = key, count = { "count" }, pairs = { "sum", "launches" } })
    :join(threads, { on = thread }):with("is_long", "2 * count * names < min(pairs, all)")
  ranges = ranges:select({ "pid", "start_ns", "end_ns", "end_tid", table.unpack(key) }):join(costs, { on = key })
  local long = ranges:where("is_long")
  local sums = nvtx.match_launches("stats_within", launched, long:join_all(names, { on = thread }),
    { on = "name", keys = { "name", "pid", table.unpack(key) } })
  local rows = under_each_name(launched, ranges:where("is_long", "==", nil)) --[[@as gpuan.Table]]
  local bare = nvtx.match_launches("innermost", rows:where("outer_style", "==", nil), long, { prefix = "long_" })
  return gpuan.concat { rows:where("outer_style"), bare:where("long_style", "==", nil):select(rows:columns()) },
    sums:select { "outer_label", "outer_style", "total", "avg", "median", "min", "max", "stddev",
      name = "outer_name", launch_pid = "outer_pid", launch_tid = "outer_tid", launch_process = "outer_process",
      ranges = "distinct", kernels = "rows" }
end

---A kernel is listed with no range only if neither of its threads gives it one.
---@param rows gpuan.Table
---@param backward gpuan.Table
---@return gpuan.Table
local function once_without_range(rows, backward)
  local bare = rows:where("for_caller"):where("outer_style", "==", nil):select { "id", bare_caller = "id" }
  return rows:join(backward:select { "id", caller = "id" }, { on = "id" }):join(bare, { on = "id" })
    :filter("outer_style is not null or for_caller is null and caller is bare_caller")
end

return report {
  title = "NVTX Range Kernel Summary",
  help = [[
    Kernel time by the ranges around each launch. A kernel counts once in every range around it, so the
    totals overlap. Kernels launched outside all ranges are listed with none.]],
  needs = { "kernels" },
  args = { base = gpu.name_args.base, mangled = gpu.name_args.mangled, backward = nvtx.backward_argument },
  columns = summary.chain({
    { "NVTX Range", "text", from = "outer_label" },
    { "Style", "text", from = "outer_style" },
    { "PID", "int", from = "launch_pid" },
    { "TID", "int", from = "launch_tid" },
    {
      "NVTX Inst",
      "count",
      from = "ranges",
      role = "figure",
      help = "Instances of the range that launched the kernel",
    },
    { "Kern Inst", "count", from = "kernels" },
    { "Total Time", "ns", from = "total" },
  }, summary.spread_columns("ns"), { { "Kernel Name", "text", from = "name" } }),
  run = function(args)
    local ranges = nvtx.all_ranges()
    if #ranges == 0 then -- nsys too needs some NVTX event, and then lists the kernels
      local reason = require("lib.no_data").reason("ranges")
      if #gpuan.view("ranges", { ignore = "all" }) + #gpuan.view("marks", { ignore = "all" }) == 0 then
        gpuan.skip(reason .. "; cuda_gpu_kern_sum lists the kernels")
      end
      gpuan.note(("No kernel has a range: %s."):format(reason))
    elseif nvtx.why_no_launches() then
      gpuan.warn("no kernel has a range: " .. nvtx.why_no_launches())
    end
    local kernels = gpu.kernels(args):compute("launch_process", "process", "if", "launch_id")
    local backward = nvtx.of_other_threads(kernels, ranges, args)
    local launched = #backward > 0 and gpuan.concat { kernels, backward:set("for_caller", 1) } or kernels
    local is_timed = #launched:where("duration_ns") == #launched
    local rows, long = under_each_name(launched, ranges, is_timed and MOST_OPEN_NAMES * #launched or nil), nil
    if not rows then
      rows, long = with_long_ranges_apart(launched, ranges)
    end
    rows = #backward > 0 and once_without_range(rows, backward) or rows
    rows = gpuan.concat({ rows, kernels:where("launch_id", "==", nil):set("pairs", 1) }):stats {
      by = { "outer_label", "outer_style", "launch_process", "launch_tid", "name" },
      value = "duration_ns",
      weight = "pairs",
      pid = { "first", "pid" },
      ranges = { "sum", "distinct" },
      kernels = { "count" },
    }
    rows = rows:compute("launch_pid", "pid", "if", "launch_process")
    rows = long and gpuan.concat { rows, long } or rows
    return rows:sort("outer_label", "outer_style", "launch_pid", "launch_tid", "-total", "name")
  end,
}

local gpu = require("lib.gpu")
local nvtx = require("lib.nvtx")
local summary = require("lib.summary")

return report {
  title = "NVTX Range Kernel Summary",
  help = [[
    Kernel time by the ranges around each launch. A kernel counts once in every range around it, so the
    totals overlap. Kernels launched outside all ranges are listed with none.]],
  needs = { "kernels" },
  args = gpu.name_args,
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
    local ranges, kernels = nvtx.ranges(), gpu.kernels(args):compute("launch_process", "process", "if", "launch_id")
    local unlaunched = kernels:where("launch_id", "==", nil)
    local rows = gpuan.concat({ nvtx.around_launches(kernels, ranges, true), unlaunched }):stats {
      by = { "outer_label", "outer_style", "launch_process", "launch_tid", "name" },
      value = "duration_ns",
      pid = { "first", "pid" },
      ranges = { "distinct", "outer_id" },
      kernels = { "distinct", "id" },
    }
    rows = rows:compute("launch_pid", "pid", "if", "launch_process")
    return rows:sort("outer_label", "outer_style", "launch_pid", "launch_tid", "-total", "name")
  end,
}

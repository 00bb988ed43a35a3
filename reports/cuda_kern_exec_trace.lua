local gpu = require("lib.gpu")

return report {
  title = "CUDA Kernel Launch & Exec Time Trace",
  help = "Every kernel with the call that launched it, in order of launch.",
  needs = { "kernels" },
  args = gpu.range_name_args,
  columns = require("lib.summary").chain({
    { "API Start", "timestamp", from = "launch_start_ns" },
    { "API Dur", "ns", from = "api" },
    { "Queue Start", "timestamp", from = "queue_start", help = "Empty if the kernel started during the call" },
    { "Queue Dur", "ns", from = "queue" },
    { "Kernel Start", "timestamp", from = "start_ns" },
    { "Kernel Dur", "ns", from = "duration_ns" },
    {
      "Total Dur",
      "ns",
      from = "total",
      role = "figure",
      help = "From the call's start until both it and the kernel have ended",
    },
    { "PID", "int", from = "pid" },
    { "TID", "int", from = "launch_tid" },
    { "DevId", "int", from = "device" },
    { "API Function", "text", from = "launch_name" },
  }, gpu.shape_columns, { { "Kernel Name", "text", from = "name" } }),
  run = function(args)
    local rows = gpu.with_shapes(gpu.launches(args)):compute("queue_start", "launch_end_ns", "if", "queue")
    return rows:sort("launch_start_ns", "start_ns", "name")
  end,
}

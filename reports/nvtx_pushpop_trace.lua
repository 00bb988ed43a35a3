local nvtx = require("lib.nvtx")

return report {
  title = "NVTX Push/Pop Range Trace",
  help = "Every push/pop range with its place in its thread's stack, in order of start.",
  columns = require("lib.summary").chain({
    { "Start", "timestamp", from = "start_ns" },
    { "End", "timestamp", from = "end_ns" },
    { "Duration", "ns", from = "duration_ns" },
    { "DurChild", "ns", from = "child_time", help = "Time in the ranges directly inside it" },
    { "DurNonChild", "ns", from = "own_time", help = "The rest" },
    { "Name", "text", from = "label" },
    { "PID", "int", from = "pid" },
    { "TID", "int", from = "tid" },
  }, nvtx.tree_columns, { { "NameTree", "text", from = "tree", help = "The name, indented by level" } }),
  run = function()
    local ranges = nvtx.with_children(nvtx.ranges("PushPop")):compute("own_time", "duration_ns", "-", "child_time")
    return nvtx.with_stacks(ranges):indent { as = "tree", of = "label", with = "--" }
  end,
}

return report {
  title = "Kernel Time by Category",
  help = [[
    Kernels sorted into classes by their names. Add classes and patterns of your own in
    kernel_classes.lua in gpuan's config folder.]],
  needs = { "kernels" },
  args = { kernels = { "flag", help = "One row for each kernel, to see how they were classed" } },
  columns = function(args)
    return {
      { "Time", "percent", from = "share", help = "Of all kernel time" },
      { "Total Time", "ns", from = "time" },
      { "Instances", "count", from = "instances" },
      { "Kernels", "count", from = "kernels", role = "sum", help = "Distinct names" },
      { "Category", "text", from = "class" },
      args.kernels and { "Name", "text", from = "largest" }
        or { "Largest", "text", from = "largest", role = "id", help = "The kernel with the most time" },
    }
  end,
  chart = function(args)
    return { "bars", label = args.kernels and "Name" or "Category", value = "Total Time" }
  end,
  run = function(args)
    local kernels = require("lib.gpu").kernels(args)
    kernels = kernels:group { by = "name", count = { "count" }, total = { "sum", "duration_ns" } }
    local rows = kernels:derive("class", "name", require("lib.classes").of):sort("-total", "name"):group {
      by = args.kernels and { "class", "name" } or "class",
      time = { "sum", "total" },
      instances = { "sum", "count" },
      kernels = { "count" },
      largest = { "first", "name" },
    }
    return rows:percent("share", "time"):sort("-time", "class", "largest")
  end,
}

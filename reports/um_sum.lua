return report {
  title = "Unified Memory Analysis Summary",
  help = "Migrations between host and GPU, and page faults, for each address; the fastest migrations first.",
  args = { rows = { "int", default = 10, help = "Most rows to show; -1 for all" } },
  columns = {
    { "Virtual Address", "address", from = "address", help = "Start of the pages" },
    { "HtoD Migration size", "bytes", from = "to_device", role = "sum" },
    { "DtoH Migration size", "bytes", from = "to_host", role = "sum" },
    { "CPU Page Faults", "count", from = "cpu_faults", role = "sum" },
    { " GPU Page Faults", "count", from = "gpu_faults", role = "sum" }, -- nsys's header starts with a space
    { "Migration Throughput", "bytes/s", from = "rate", help = "Bytes migrated over the time that took" },
  },
  run = function(args)
    local pages = require("lib.unified_memory").totals("address")
    pages = require("lib.copies").with_rate(pages, "rate", "bytes", "time")
    return require("lib.rules").first_rows(pages:sort("-rate", "address"), args.rows)
  end,
}

local devices = require("lib.devices")
local gpu = require("lib.gpu")

return report {
  title = "Kernels That Ran Together",
  help = [[
    One row for each two kernels, or a kernel and itself, that were running at the same time.
    Every two launches that overlap count once, so with three or more at once the times exceed the clock's.]],
  needs = { "kernels" },
  args = gpu.name_args,
  columns = {
    devices.ordinal_column,
    { "Overlap", "ns", from = "duration_ns", role = "sum", help = "Sum of the overlaps" },
    { "Count", "count", from = "count", help = "Pairs of launches that overlapped" },
    { "Avg", "ns", from = "mean" },
    { "Kernel A", "text", from = "a" },
    { "Kernel B", "text", from = "b" },
    devices.name_column,
  },
  run = function(args)
    local kernels = gpu.kernels(args)
    local rows = kernels:overlaps({ by = "gpu", key = "name" }):compute("mean", "duration_ns", "/", "count")
    -- Pairs can number the square of the names, so they are put in order by the names' places, and not by text.
    local names = gpuan.concat {
      rows:group({ by = "first" }):select { name = "first" },
      rows:group({ by = "second" }):select { name = "second" },
    }:group({ by = "name" }):sort("name"):number("place"):with("place", "place - 1")
    for _, side in ipairs { "first", "second" } do
      rows = rows:join(names, { on = { [side] = "name" }, prefix = side .. "_" })
    end
    rows = rows:with("a_place", "min(first_place, second_place)"):with("b_place", "max(first_place, second_place)")
      :join(names:select { a_place = "place", a = "name" }, { on = "a_place" })
      :join(names:select { b_place = "place", b = "name" }, { on = "b_place" })
    if #rows == 0 then
      gpuan.note("No two kernels ran at the same time.")
    end
    return devices.label(rows, kernels):sort("-duration_ns", "device", "gpu", "a_place", "b_place")
  end,
}

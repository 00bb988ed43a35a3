-- Run this with:  gpuan stats -r ./NAME.lua:top=5 run.qdz
-- `gpuan schema` lists the views and their columns; docs/reference/lua-api.md describes the rest.
return report {
  title = "Slowest kernels",
  needs = { "kernels" },
  args = { top = { "count", default = 10, help = "Rows to show" } },
  columns = { { "name", "text" }, { "count", "count" }, { "total", "ns" }, { "median", "ns" } },
  run = function(args)
    local kernels = gpuan.view("kernels")
    return kernels:stats({ by = "name", value = "duration_ns" }):sort("-total", "name"):limit(args.top)
  end,
  -- Or, in place of run:
  -- sql = [[SELECT name, count(*), sum(duration_ns) AS total, median(duration_ns) FROM kernels
  --         GROUP BY name ORDER BY total DESC, name LIMIT :top]],
}

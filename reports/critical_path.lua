local critical = require("lib.path.critical")
local scope = require("lib.path.scope")
local text = require("lib.text")

local time = { "Time", "ns", from = "time", role = "sum" }
local share = { "Path", "percent", from = "share" }
local cause = { "Cause", "text", from = "cause" }
local name = { "Name", "text", from = "name" }

local step_columns = { { "Step", "int", from = "step", help = "Empty for time outside the steps" }, time }
for _, label in ipairs(critical.causes) do
  step_columns[#step_columns + 1] = { label, "ns", role = "sum" }
end

local layouts = {
  cause = { cause, time, share },
  name = { time, share, { "Pieces", "count", from = "count" }, cause, name },
  step = step_columns,
  trace = {
    { "Start", "timestamp", from = "start_ns" },
    { "Duration", "ns", from = "duration_ns" },
    cause,
    { "Edge", "text", from = "type", help = "Its type in the view dependencies" },
    { "Inferred", "int", from = "inferred", role = "figure" },
    { "PID", "int", from = "pid" },
    { "TID", "int", from = "tid" },
    { "Stream", "int", from = "stream" },
    name,
  },
}

---@param pieces gpuan.Table
---@return gpuan.Table
local function by_cause(pieces)
  local causes = {}
  for number, label in ipairs(critical.causes) do
    causes[number] = { cause = label }
  end
  return gpuan.table(causes):join(pieces:group { by = "cause", time = { "sum", "duration_ns" } }, { on = "cause" })
    :compute("time", "time", "or", 0):percent("share", "time")
end

---@param pieces gpuan.Table
---@return gpuan.Table
local function by_step(pieces)
  if #scope.whole("steps") == 0 then
    gpuan.skip(gpuan.why_no_steps())
  end
  return pieces:pivot({ by = "step", key = "cause", keys = critical.causes, value = { "sum", "duration_ns" } })
    :join(pieces:group { by = "step", time = { "sum", "duration_ns" } }, { on = "step" }):sort("step")
end

return report {
  title = "Critical Path",
  help = [[
    The chain of last-arriving dependencies, back from the last GPU end to the first GPU start, through
    streams, events, graphs, synchronizing calls, autograd's threads and collectives. Its parts add up
    to that time exactly. Filters choose its two ends. what_if says what shortening a part would gain.]],
  needs = { "gpu_ops" },
  page = { table = { order = 22 } },
  args = {
    by = { "text", default = "cause", choices = { "cause", "name", "step" }, help = "What a row is" },
    trace = { "flag", help = "List the path itself, in order" },
  },
  columns = function(args)
    return layouts[args.trace and "trace" or args.by]
  end,
  chart = function(args)
    local labels = { cause = "Cause", name = "Name", step = "Step" }
    return not args.trace and { "bars", label = labels[args.by], value = "Time" } or nil
  end,
  run = function(args)
    local part = scope.filtered()
    local path = critical.find(part)
    local pieces = critical.pieces(path, part, args.trace or args.by == "name")
    gpuan.note(("The path is %s long."):format(text.duration(part.end_ns - part.start_ns)))
    critical.tell(critical.trust(path, part, pieces))
    if args.trace then
      return pieces:compute("start_ns", "start_ns", "+", "shift"):sort("start_ns")
    elseif args.by == "name" then
      return require("lib.host").fold_numbers(pieces, "name")
        :group({ by = { "cause", "name" }, time = { "sum", "duration_ns" }, count = { "count" } })
        :percent("share", "time"):sort("-time", "name", "cause")
    end
    return args.by == "step" and by_step(pieces) or by_cause(pieces)
  end,
}

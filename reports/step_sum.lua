local step_times, text = require("lib.step_times"), require("lib.text")

local LOOP = { "process", "loop" }
local NOTED_OUTLIERS = 3

---The steady steps, with their loop's `median` and `count`, and the condition `is_outlier`.
---@param steps gpuan.Table
---@return gpuan.Table
local function judge(steps)
  local steady = steps:where("state", "==", "steady")
  local spread = steady:group {
    by = LOOP,
    count = { "count" },
    median = { "median", "step_ns" },
    low = { "percentile", "step_ns", 25 },
    high = { "percentile", "step_ns", 75 },
  }
  return steady:join(spread, { on = LOOP })
    :with("is_outlier", "count >= 4 and step_ns > median + max(0.2 * median, 3 * (high - low))")
end

---@param steady gpuan.Table
---@param count integer
---@return gpuan.Row[] outliers the slowest, each with `excess` and `difference`
local function explain_outliers(steady, count)
  local slow = steady:where("is_outlier"):with("excess", "round(step_ns - median)"):sort("-excess"):limit(count)
  if #slow == 0 then
    return {}
  end
  local usual = steady:with("distance", "abs(step_ns - median)"):sort("distance")
  local usual_ids = slow:select(LOOP):join(usual, { on = LOOP }):group { by = "id" }
  local rows = step_times.with_parts(gpuan.concat { slow, usual_ids:join(usual, { on = "id" }) })
  local found, usual_of = rows:where("is_outlier"):rows(), rows:where("is_outlier", "==", nil)
  for _, step in ipairs(found) do
    local typical = usual_of:where("process", "==", step.process):where("loop", "==", step.loop):rows()[1]
    step.difference = require("lib.step_outliers").explain(step, typical)
  end
  return found
end

---@param steps gpuan.Table
---@param steady gpuan.Table
---@return gpuan.Table
local function summarize(steps, steady)
  local figures = steady:set("one", 1)
    :running_sum("place", "one", LOOP)
    :with("early", "if(count >= 6 and place <= count // 3, step_ns)")
    :with("late", "if(place > count - count // 3, step_ns)")
    :group {
      by = LOOP,
      steady = { "count" },
      median = { "median", "step_ns" },
      p90 = { "percentile", "step_ns", 90 },
      p99 = { "percentile", "step_ns", 99 },
      deviation = { "stddev", "step_ns" },
      host = { "median", "host_ns" },
      kernels = { "median", "kernels" },
      kernel_ns = { "median", "kernel_ns" },
      outliers = { "count", "is_outlier" },
      early = { "median", "early" },
      late = { "median", "late" },
    }
  return steps:with("warm_up_ns", "if(state = 'warm-up', step_ns)")
    :group {
      by = LOOP,
      pid = { "first", "pid" },
      origin = { "first", "origin" },
      steps = { "count" },
      warm_up = { "count", "warm_up_ns" },
      warm_up_ns = { "sum", "warm_up_ns" },
    }
    :join(figures, { on = LOOP })
    :with("steady", "coalesce(steady, 0)")
    :with("warm_up_ns", "coalesce(warm_up_ns, 0)")
    :with("drift", "100 * (late - early) / early")
end

local summary_columns = {
  { "Loop", "int", from = "loop", help = "Steps of different loops do different work" },
  { "Steps", "count", from = "steps", role = "id" },
  { "Steady", "count", from = "steady", role = "id", help = "Those behind the figures: not warm-up, cut or empty" },
  { "Median", "ns", from = "median", role = "mean", help = "Of Step Time" },
  { "P90", "ns", from = "p90", role = "figure" },
  { "P99", "ns", from = "p99", role = "figure" },
  { "StdDev", "ns", from = "deviation" },
  { "Drift", "percent", from = "drift", role = "figure", help = "The last third's median against the first third's" },
  { "Outliers", "count", from = "outliers", role = "figure", help = "Steady steps that are far slower than the rest" },
  { "Host Time", "ns", from = "host", role = "figure", help = "A median, as are the next two" },
  { "Kernels", "number", from = "kernels", role = "figure", digits = 0 },
  { "Kernel Time", "ns", from = "kernel_ns", role = "figure" },
  { "Warm-up Steps", "count", from = "warm_up", role = "figure", help = "Unusual steps at the loop's start" },
  { "Warm-up Time", "ns", from = "warm_up_ns", role = "figure" },
  { "Origin", "text", from = "origin", role = "id", help = "Where the steps came from" },
  { "PID", "int", from = "pid" },
}

local outlier_columns = {
  { "Step", "int", from = "step" },
  { "Step Time", "ns", from = "step_ns", role = "figure" },
  { "Excess", "ns", from = "excess", role = "figure", help = "Over its loop's median" },
  { "PID", "int", from = "pid" },
  { "Difference", "text", from = "difference", role = "id", help = "Against the steady step of median length" },
}

return report {
  title = "Step Summary",
  help = [[
    The time of a step in the steady state, for each loop of each process. Warm-up and steps that the
    capture cuts are left out. Notes say what was different in the slowest outliers.]],
  needs = { "steps" },
  page = { table = { order = 15 } },
  args = {
    outliers = { "flag", help = "List the outliers instead" },
    rows = { "count", default = 10, help = "The most outliers to list" },
  },
  columns = function(args)
    return args.outliers and outlier_columns or summary_columns
  end,
  run = function(args)
    step_times.note_origin()
    local steps = step_times.with_kernels(gpuan.view("steps"))
    local steady = judge(steps)
    local count = #steady:where("is_outlier")
    local listed = explain_outliers(steady, args.outliers and args.rows or NOTED_OUTLIERS)
    if args.outliers then
      gpuan.note(("%d of %s are listed."):format(#listed, text.count(count, "outlier")))
      if count == 0 then
        gpuan.skip("no steady step is far slower than the rest")
      end
      return listed
    end
    if #steady == 0 then
      gpuan.note("No step is steady, so there are no figures. step_trace gives each step's state and times.")
    end
    local has_processes = #steps:group { by = "process" } > 1
    for _, step in ipairs(listed) do
      gpuan.note(("Step %d%s took %s, against a median of %s: %s."):format(
        step.step,
        step.pid and has_processes and " of process " .. step.pid or "",
        text.duration(step.step_ns),
        text.duration(step.median),
        step.difference
      ))
    end
    if count > #listed then
      gpuan.note("step_sum:outliers lists more.")
    end
    return summarize(steps, steady)
  end,
}

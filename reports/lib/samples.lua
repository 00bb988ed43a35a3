-- CPU samples: which of them count, and what a reader must know of them. See docs/reference/cpu-samples.md.
local evidence = require("lib.doctor.evidence")
local text = require("lib.text")

local samples = {}

samples.UNKNOWN = "(unknown)"

local thread = { "process", "tid" }
---Fewer say too little about where the time went.
local LEAST_SAMPLES = 10

---The stretches in which a GPU was idle and the thread that went on to end the gap had not launched yet.
---@param gaps gpuan.Table see lib.idle
---@return gpuan.Table
function samples.starved_times(gaps)
  return gaps:filter("launched > start_ns")
    :select { "gpu", "start_ns", end_ns = "launched", process = "after_process", tid = "after_launch_tid" }
end

---The samples within some stretches, each once.
---@param rows gpuan.Table
---@param times gpuan.Table with `process` and `tid`
---@return gpuan.Table
function samples.during(rows, times)
  return rows:with("end_ns", "start_ns + 1"):innermost(times, { on = thread }):where("outer_start_ns")
    :select(rows:columns())
end

---The stretches in which threads had no processor, with the `reason` where it is known.
---@return gpuan.Table
function samples.descheduled_times()
  return gpuan.view("context_switches", { ignore = "all" }):sort("start_ns")
    :lead("end_ns", "start_ns", { by = thread }):lead("next", "direction", { by = thread })
    :filter("direction = 'out' and next = 'in'")
end

---A thread that sleeps is not sampled, so its samples alone could blame the wrong code.
---@param times gpuan.Table
---@return string sentences
---@return integer starved_ns
local function starvation(times)
  times = times:sweep({ by = thread }):filter("active > 0")
  local starved = times:reduce("sum", "duration_ns") or 0
  local start = ("GPUs waited %s for launching threads"):format(text.duration(starved))
  if #gpuan.view("context_switches", { ignore = "all" }) == 0 then
    return start .. ". A thread has no samples while it sleeps; --cpuctxsw records how long that is.", starved
  end
  local asleep = times:covered("asleep", samples.descheduled_times(), { on = thread }):reduce("sum", "asleep") or 0
  local format = "%s. For %s of that the threads had no processor, and so no samples."
  return format:format(start, text.duration(asleep)), starved
end

---The samples that the filters keep. Skips the report if there are none.
---@param only_idle? boolean
---@return gpuan.Table
function samples.chosen(only_idle)
  local rows = gpuan.view("cpu_samples")
  if #rows == 0 then
    gpuan.skip(require("lib.no_data").reason("cpu_samples"))
  end
  if evidence.setting("sampling.kernel") == "false" then
    gpuan.note("Time in the operating system's kernel was not sampled; see gpuan status -e.")
  end
  if not only_idle then
    return rows
  elseif #gpuan.view("gpu_ops") == 0 then
    gpuan.skip(require("lib.no_data").reason("gpu_ops"))
  end
  local times = samples.starved_times(require("lib.idle").gaps())
  if #times == 0 then
    gpuan.skip("no GPU was idle before a recorded launch")
  end
  rows = samples.during(rows, times)
  if #rows == 0 then
    gpuan.skip("no launching thread was sampled while its GPU was idle; the gaps are too short, or the threads slept")
  end
  gpuan.note((starvation(times)))
  return rows
end

---Those for which callers were taken. Says so if many of their stacks lack the outer frames.
---@param rows gpuan.Table
---@return gpuan.Table
function samples.with_callers(rows)
  rows = rows:filter("stack_extent is not 'leaf' and stack is not null")
  local cut = #rows:where("stack_extent", "==", "cut")
  if cut * 100 > #rows then
    gpuan.note(("%d of %s lack their outer frames, so outer functions count too little."):format(cut,
      text.count(#rows, "call stack")))
  end
  return rows
end

---Every frame, with a `function` and a `module` that are never NULL.
---@return gpuan.Table
function samples.frames()
  local unknown = { unknown = samples.UNKNOWN }
  return gpuan.view("stack_frames", { ignore = "all" }):select { "id", "parent_id", "function", "module" }
    :with("function", 'coalesce("function", :unknown)', unknown):with("module", "coalesce(module, :unknown)", unknown)
end

---Adds `label`, the innermost function or else its module, and `python`, the innermost Python function if any.
---@param rows gpuan.Table
---@return gpuan.Table
local function labelled(rows)
  local frames = samples.frames():derive("label", { "function", "module" }, function(name, module)
    return name == samples.UNKNOWN and module ~= name and "unnamed code in " .. module or name
  end):derive("python", "function", function(name)
    return name:match("^py::(.*)")
  end):ancestor { where = "python is not null", self = true }
  return rows:join(frames:select { "label", stack = "id", python = "ancestor_python" }, { on = "stack" })
    :with("label", "coalesce(label, :unknown)", { unknown = samples.UNKNOWN })
end

---@param rows gpuan.Table
---@param column string
---@param count integer
---@return string? words the commonest values, with their shares of the rows
local function commonest(rows, column, count)
  local items = {}
  for _, name, share in rows:where(column):group({ by = column, samples = { "count" } }):sort("-samples", column)
    :limit(count):percent("share", "samples", #rows):each(column, "share") do
    items[#items + 1] = ("%s (%.0f%%)"):format(name:find("[<(]", 2) and gpuan.short_name(name) or name, share)
  end
  return items[1] and table.concat(items, ", ")
end

---Says what the launching threads ran while their GPUs starved; nil if the capture has too few such samples.
---@param gaps gpuan.Table see lib.idle
---@return string? sentences
---@return integer? starved_ns
function samples.describe_starvation(gaps)
  local rows = gpuan.view("cpu_samples", { ignore = "all" })
  local times = #rows > 0 and samples.starved_times(gaps)
  rows = times and samples.during(rows, times) or rows
  if not times or #rows < LEAST_SAMPLES then
    return nil
  end
  rows = labelled(rows)
  local words, starved = starvation(times)
  local python = commonest(rows, "python", 2)
  return ("%s Their %d samples in that time are most often in %s%s."):format(words, #rows,
    commonest(rows, "label", 3), python and "; by Python function, " .. python or ""), starved
end

---Divides times in which no call or range was recorded: into what the threads spent without a processor, and the
---rest by its samples. Without context switches a sleep would pass for work, so then nothing is divided.
---@param times gpuan.Table with `gpu`, `process`, `tid`, `start_ns`, `end_ns` and `duration_ns`
---@return gpuan.Table? parts `gpu`, `activity`, `doing` and `time`, which add up to the times. What is not divided
---has no activity
function samples.divide(times)
  if #times == 0 or #gpuan.view("context_switches", { ignore = "all" }) == 0 then
    return nil
  end
  local away = samples.descheduled_times():with("reason", "coalesce(reason, 'waiting or preempted')")
  local parts, running = {}, times:with("time", "duration_ns")
  for _, reason in away:group({ by = "reason" }):each("reason") do
    running = running:covered("away", away:where("reason", "==", reason), { on = thread }):with("time", "time - away")
    parts[#parts + 1] = running:group({ by = "gpu", time = { "sum", "away" } })
      :set("activity", "No processor"):set("doing", reason)
  end
  running = running:group { by = { "gpu", "process", "tid" }, time = { "sum", "time" } }
  local key = { "gpu", "process", "tid" }
  local counts = labelled(gpuan.view("cpu_samples", { ignore = "all" }):with("end_ns", "start_ns + 1")
    :within(times, { on = thread }):select { "stack", "process", "tid", gpu = "outer_gpu" })
    :group { by = { "label", table.unpack(key) }, samples = { "count" } }
  running = running:join(counts:group { by = key, all = { "sum", "samples" } }, { on = key })
    :with("all", "if(all >= :least, all)", { least = LEAST_SAMPLES })
  -- Rounding the running totals keeps the sum exact.
  parts[#parts + 1] = counts:join(running, { on = key }):where("all"):running_sum("so_far", "samples", key)
    :with("time", "round(time * (so_far / all)) - round(time * ((so_far - samples) / all))")
    :select({ "gpu", "time", doing = "label" }):set("activity", "Sampled function")
  parts[#parts + 1] = running:where("all", "==", nil):select { "gpu", "time" }
  return gpuan.concat(parts):group({ by = { "gpu", "activity", "doing" }, time = { "sum", "time" } }):filter("time > 0")
end

---The ranges that lie on one thread, with a `label`. Steps, and calls of one operator, share theirs.
---@return gpuan.Table
function samples.ranges()
  return gpuan.view("ranges", { ignore = "all" }):filter("end_tid is null and domain is not 'Python'")
    :derive("label", { "name", "operator_name" }, function(name, operator)
      return operator or (name or "(unnamed)"):gsub("^(ProfilerStep#)%d+", "%1*")
    end):select { "id", "process", "tid", "start_ns", "end_ns", "label" }
end

return samples

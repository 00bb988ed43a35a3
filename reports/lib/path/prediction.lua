-- Replays the dependencies with changes, and measures the median steady step, or else the span.
local changes = require("lib.path.changes")
local critical = require("lib.path.critical")
local scope = require("lib.path.scope")
local text = require("lib.text")
local timeline = require("lib.timeline")

local prediction = {}

---A gain below this share is not worth a word.
prediction.NOTABLE = 0.02
prediction.ASSUMPTION = "Durations are taken as independent of what runs beside them."
prediction.WITHOUT_OVERLAP = ", if kernels overlap no more than they do"

---A stream that nothing holds back can start each step early while the others fall behind. The steps' ends then
---give the true pace, and are believed if they are this much slower than the starts.
local RUNAWAY = 1.1

local STEP = { "process", "step" }
local EDGE = { "from_node", "to_node", "start_ns", "end_ns", "latency_ns", "is_later" }

---The run stays as it was recorded until the part's first launch.
---@param part PathScope
---@return fun(list: PathChange[]): gpuan.Table replay gives the work edges, with their replayed times
local function replayer(part)
  local since, base = math.min(part.ops:reduce("min", "launch_end_ns") or part.start_ns, part.start_ns), {}
  for side, edges in pairs(changes.recorded()) do
    base[side] = edges:with("is_later", "end_ns > :since", { since = since }):store("is_later")
  end
  return function(list)
    local model = base
    for _, change in ipairs(list) do
      model = setmetatable(change(model), { __index = model })
    end
    local work = model.work:select { "kind", "event_id", "process", "step", table.unpack(EDGE) }
    local edges = gpuan.concat { work, model.host:select(EDGE), model.syncs:select(EDGE), model.rest:select(EDGE) }
    return scope.work((edges:compute("latency_ns", "latency_ns", "if", "is_later"):replay()))
  end
end

---@param work gpuan.Table
---@param from string
---@param to string
---@return gpuan.Table steps with their first start and their last end, under the same names
local function step_ends(work, from, to)
  return work:group { by = STEP, [from] = { "min", from }, [to] = { "max", to } }
end

---@class Predictor
---@field recorded integer nanoseconds
---@field subject string what is measured, in words
---@field predict fun(list: PathChange[]): integer, number? also the steps' total, as a share of the recorded one

---@param part PathScope
---@return Predictor
local function of_steps(part)
  -- A step's time runs to the next one's start, unless it is the last of its loop.
  local steps = scope.whole("steps"):where("gpu_start_ns"):sort("process", "gpu_start_ns")
    :lead("next_step", "step", { by = "process" }):lead("next_start", "gpu_start_ns", { by = "process" })
    :with("next_step", "if(gpu_start_ns + step_ns = next_start, next_step)")
    :join(part.steps:select { "process", "step", counts = "step" }, { on = STEP }):where("counts")
    :select { "process", "step", "next_step", "step_ns" }
  local function with_time(rows, name, work, from, to)
    local ends = step_ends(work, from, to):where("step"):select { "process", "step", first = from, last = to }
    return rows:join(ends, { on = STEP, prefix = name .. "_" })
      :join(ends, { on = { "process", next_step = "step" }, prefix = name .. "_next_" })
      :with(name, ("coalesce(%s_next_first, %s_last) - %s_first"):format(name, name, name))
      :with(name .. "_by_ends", ("%s_next_last - %s_last"):format(name, name))
  end
  steps = with_time(steps, "before", changes.recorded().work, "start_ns", "end_ns")
  local function median(rows, column)
    return math.floor(rows:reduce("median", column) + 0.5)
  end
  local recorded, replay = median(steps, "step_ns"), replayer(part)
  return {
    recorded = recorded,
    subject = #steps == 1 and "the one steady step"
      or ("the median of %s, numbered %s"):format(text.count(#steps, "steady step"), scope.step_numbers(part)),
    predict = function(list)
      local after = with_time(steps, "after", replay(list), "replayed_start_ns", "replayed_end_ns")
      after = after:with("predicted", "max(step_ns + after - before, 0)")
      local by_starts = median(after, "predicted")
      local ends = after:where("after_by_ends")
      local by_ends = #ends > 0 and recorded + median(ends, "after_by_ends") - median(ends, "before_by_ends") or 0
      local predicted = by_ends > RUNAWAY * by_starts and by_ends or by_starts
      local of_total = after:reduce("sum", "predicted") / math.max(after:reduce("sum", "step_ns"), 1)
      -- Among uneven steps, time that moves from one to another can raise the median though nothing ends later.
      if predicted > recorded and #after:filter("after_last > before_last") == 0 then
        predicted = math.floor(recorded * math.min(of_total, 1) + 0.5)
      end
      return predicted, of_total
    end,
  }
end

---@param part PathScope
---@return Predictor
function prediction.of_span(part)
  local chosen = part.ops:select { "kind", "event_id", counts = "event_id" }
  local replay = replayer(part)
  local lead = part.ops:reduce("min", "start_ns") - part.start_ns -- a first kernel that began by waiting
  return {
    recorded = part.end_ns - part.start_ns,
    subject = "the span",
    predict = function(list)
      local work = replay(list)
      if #chosen < #work then
        work = work:join(chosen, { on = { "kind", "event_id" } }):where("counts")
      end
      return work:reduce("max", "replayed_end_ns") - work:reduce("min", "replayed_start_ns") + lead
    end,
  }
end

---@param part PathScope
---@return Predictor
function prediction.of(part)
  return #part.steps > 0 and of_steps(part) or prediction.of_span(part)
end

---A change can bring a wait onto the path, so a guess at its other end matters even where the path has none.
---@param part PathScope
---@return string? sentence if a process has several streams, and waits that do not say what they are for
function prediction.guesses(part)
  local model = changes.recorded()
  local guessed = gpuan.concat { model.rest:where("type", "==", "event"), model.syncs }:where("inferred", "==", 1)
  if #scope.within(part, guessed) > 0 and prediction.has_streams(part) then
    return "Some waits lack the ids of their events or streams, so what they wait for is guessed. In simulations, "
      .. "one such prediction in ten is over 3% off, and the worst 32%. For exact ones, record with "
      .. "enable_cuda_sync_events in PyTorch, or --cuda-event-trace=true in nsys."
  end
end

---@param path CriticalPath
---@param part PathScope
---@return string? sentence if the gain of a graph would come from real work between launches
function prediction.graph_caveat(path, part)
  local time = path.edges:where("latency_ns", ">", critical.LONGEST_LAUNCH_NS)
    :filter("type in ('host', 'handoff') and from_step is step and waits is null and from_waits is null")
    :reduce("sum", "latency_ns")
  if time > critical.NOTABLE_STRETCHES * (part.end_ns - part.start_ns) then
    local words = "A graph may not give this gain: %s of the path is in stretches of over %s between two launches, "
      .. "which is more than launching costs."
    return words:format(text.duration(time), text.duration(critical.LONGEST_LAUNCH_NS))
  end
end

---@param part PathScope
---@return boolean several whether any process uses more than one stream
function prediction.has_streams(part)
  local streams = part.ops:group { by = { "process", "device", "stream" } }
  return #streams > streams:reduce("distinct", "process")
end

---The share of a part in which its busiest GPU runs no compute. A change that leaves the kernels alone can gain more
---only if they overlap more, and do not slow each other.
---@param part PathScope
---@return number
local function room_in(part)
  local computing = scope.within(part, timeline.segments()):where("computing", ">", 0)
  local busiest = computing:group({ by = "gpu", time = { "sum", "duration_ns" } }):reduce("max", "time") or 0
  return 1 - busiest / math.max(part.end_ns - part.start_ns, 1)
end

---Gives a check of savings that leave the kernels alone. It returns the most that holds without more overlap, where a
---saving is notably above that, and else nil.
---@param part PathScope
---@param recorded integer the time that savings are of
---@return fun(saving: integer): integer?
function prediction.overlap_check(part, recorded)
  local margin, room = prediction.NOTABLE * recorded, nil
  return function(saving)
    if saving <= margin then -- finding the room takes a sweep of the timeline
      return nil
    end
    room = room or math.floor(room_in(part) * recorded)
    return saving > room + margin and room or nil
  end
end

---The kernels that take most of the path, and then those that take most time.
---@param part PathScope
---@param pieces gpuan.Table of the critical path
---@param count integer
---@return gpuan.Table kernels `name`, `time` and `on_path`
function prediction.top_kernels(part, pieces, count)
  local on_path = pieces:where("cause", "==", "Compute"):group { by = "name", on_path = { "sum", "duration_ns" } }
  return part.ops:group({ by = { "kind", "name" }, time = { "sum", "latency_ns" } })
    :where({ "kind", "name" }, function(kind, name)
      return name and timeline.role_of(kind, name) == "computing"
    end)
    :join(on_path, { on = "name" }):sort("-on_path", "-time", "name"):limit(count)
end

---The process that the others waited for longest at collectives, if any.
---@param part PathScope
---@return gpuan.Row? straggler `process`, `label`, and `waited`, the others' time
function prediction.straggler(part)
  local arrivals = changes.recorded().rest:where("type", "==", "collective")
    :filter("end_ns >= :from and end_ns <= :to", { from = part.start_ns, to = part.end_ns })
  arrivals = arrivals:join(arrivals:group { by = "to_node", ranks = { "count" } }, { on = "to_node" })
  -- A meeting's node belongs to the rank that came last.
  local last = arrivals:where("ranks", ">", 1):where("process"):with("wait", "end_ns - start_ns - latency_ns")
    :group({ by = { "process", "rank", "pid" }, waited = { "sum", "wait" } }):sort("-waited", "process"):rows()[1]
  return last and {
    process = last.process,
    label = last.rank and "rank " .. last.rank or "pid " .. tostring(last.pid),
    waited = last.waited,
  }
end

return prediction

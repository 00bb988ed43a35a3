-- The overview's findings: what holds the steady state up, and what each remedy is predicted to save.
local critical = require("lib.path.critical")
local idle = require("lib.idle")
local prediction = require("lib.path.prediction")
local scope = require("lib.path.scope")
local suspects = require("lib.path.suspects")
local text = require("lib.text")
local timeline = require("lib.timeline")

local diagnosis = {}

local NOTABLE = prediction.NOTABLE
---Where the mean step is this many times the median, the median says little of the run.
local UNEVEN = 2
---A lesser loop is judged too if it takes this much of the span.
local NOTABLE_LOOP, MOST_LOOPS = 0.1, 3

---@class PathFinding
---@field code string stable, for scripts
---@field text string all of it, as sentences
---@field cost integer? the time that the evidence measures
---@field span integer? what the cost is a share of, if not the sum of the GPUs' spans
---@field evidence string?
---@field remedy string?
---@field command string? the report that shows more
---@field saving integer? of the median steady step, or of the span
---@field gain number? the same in percent
---@field steps string? the first and the last step that it is about
---@field start_ns integer? of its longest instance
---@field duration_ns integer?

---@param case PathCase
---@param span integer of all that the filters keep
---@param option string for the commands, to keep them to the same steps
---@return PathFinding[] findings the largest saving first
local function predicted(case, span, option)
  local steps, found, gains = case.part.steps, {}, {}
  local by_step = #steps > 0 and steps:reduce("avg", "step_ns") <= UNEVEN * steps:reduce("median", "step_ns")
  local predictor = by_step and prediction.of(case.part) or prediction.of_span(case.part)
  local check_overlap = prediction.overlap_check(case.part, predictor.recorded)
  local whole = ("%s of %s"):format(by_step and "a step" or "the span", text.duration(predictor.recorded))
  for _, check in ipairs(suspects.checks) do
    local suspect = check(case, math.max(NOTABLE * (case.part.end_ns - case.part.start_ns), 1))
    local saving = suspect and predictor.recorded - predictor.predict { suspect.change } or 0
    local room = suspect and not suspect.alters_kernels and check_overlap(saving)
    if suspect and room then
      saving, suspect.supposing = room, suspect.supposing .. prediction.WITHOUT_OVERLAP
    end
    local gain = saving / math.max(predictor.recorded, 1)
    if suspect and gain >= NOTABLE + (gains[suspect.beats] or 0) then
      gains[suspect.code], suspect.saving, suspect.gain = gain, saving, 100 * gain
      suspect.command, suspect.span = suspect.command .. option, not suspect.is_summed and span or nil
      suspect.text = ("%s. %s. Predicted saving %s: %s (%.0f%%) of %s. %sSee %s."):format(suspect.evidence,
        suspect.remedy, suspect.supposing, text.duration(saving), suspect.gain, whole,
        suspect.caveat and suspect.caveat .. " " or "", suspect.command)
      found[#found + 1] = suspect
    end
  end
  if #found == 0 then
    return gpuan.table({ suspects.none(case) }, diagnosis.FIELDS):set("span", span):rows()
  end
  return gpuan.table(found, diagnosis.FIELDS):sort("-saving"):rows()
end

---A remedy and a command for each code of lib.advice.
local next_steps = {
  idle = { "Find what the GPU waits for in the longest gaps", "gpu_idle:gaps" },
  exposed_comm = { "Overlap it with compute, or send less", "gpu_time_breakdown" },
  exposed_copies = { "Overlap them with kernels, or keep the data on the GPU", "memcpy_bandwidth" },
  pageable_copies = { "Use pinned memory", "memcpy_bandwidth" },
  managed_memory = { "Prefetch it", "um_sum" },
  short_kernels = { "Fuse them, or use a CUDA graph", "gpu_idle:by=host" },
  compute = { "Tune the longest kernels", "cuda_gpu_kern_sum" },
}

---Where no prediction can be trusted, what stands out is given with its measured cost.
---@param part PathScope
---@param gaps gpuan.Table
---@return PathFinding[]
local function measured(part, gaps)
  local copies = require("lib.copies")
  if critical.is_serialized() then
    local why = "Findings are withheld: the profiler ran the kernels one at a time, so the idle time is not the "
      .. "program's own. The kernels' durations hold; for the rest, record again without collecting metrics."
    return { { code = "withheld", text = why } }
  elseif timeline.has_holes() then
    local why = "Findings are withheld: without sound dependencies, the gaps that filters leave would pass for idling."
    return { { code = "withheld", text = why } }
  end
  local whole = timeline.summed(timeline.breakdown(scope.within(part, timeline.segments())))
  local groups = copies.totals(scope.within(part, copies.view()), { "direction", "memory" })
  local subject = #part.steps > 0 and "the steady steps' time" or nil
  local found = require("lib.advice").ranked { whole = whole, gaps = gaps, copies = groups, subject = subject }
  ---@cast found PathFinding[]
  for _, finding in ipairs(found) do
    finding.evidence, finding.remedy, finding.command = finding.text, table.unpack(next_steps[finding.code])
  end
  return found
end

---@param part PathScope
---@param span integer of all that the filters keep
---@param option string
---@return PathFinding[] findings the advice, largest first, and then what it rests on
local function diagnose(part, span, option)
  local path = critical.find(part)
  local pieces = critical.pieces(path, part)
  local trust = critical.trust(path, part, pieces)
  local gaps = scope.within(part, idle.gaps()):limit((timeline.has_holes() or critical.is_serialized()) and 0 or -1)
  local case = { part = part, path = path, pieces = pieces, trust = trust, gaps = gaps }
  local can_predict = not trust.is_unreliable and part.end_ns > part.start_ns
  local found = can_predict and predicted(case, span, option) or measured(part, gaps)
  local sampled, starved = require("lib.samples").describe_starvation(case.gaps)
  if sampled and starved > NOTABLE * (part.end_ns - part.start_ns) then
    local command = "cpu_sample_sum:idle" .. (#part.steps > 0 and " --steps " .. scope.step_numbers(part) or "")
    local words = ("%s See %s."):format(sampled, command)
    found[#found + 1] = { code = "host_samples", cost = starved, evidence = sampled, command = command, text = words }
  end
  local basis = "Findings are for the whole span, as no steady steps were found"
  if #part.steps > 0 then
    basis = ("Findings are for %s, or %.0f%% of the span (the capture has %s)"):format(
      text.count(#part.steps, "steady step"), 100 * (part.end_ns - part.start_ns) / math.max(span, 1),
      require("lib.steps").describe(scope.whole("steps")))
  end
  found[#found + 1] = trust.is_unreliable
    and { code = "no_predictions", text = ("%s. No saving is predicted, because %s."):format(basis, trust.text) }
    or { code = "basis", text = ("%s; %s. %s"):format(basis, trust.text, prediction.ASSUMPTION) }
  local guesses = can_predict and prediction.guesses(part)
  found[#found + 1] = guesses and { code = "guessed_waits", text = guesses } or nil
  for _, finding in ipairs(found) do
    finding.start_ns, finding.duration_ns = require("lib.path.instances").longest(case, finding.code)
  end
  return found
end

---Where there are no steps, nothing sets start-up apart.
---@param all PathScope
---@return PathFinding? finding if most of the span has passed before the first kernel
local function late_first_kernel(all)
  local first = all.ops:filter("kind in ('kernel', 'graph')"):reduce("min", "start_ns") or all.start_ns
  local time, span = first - all.start_ns, all.end_ns - all.start_ns
  local words = "These findings may be about start-up: %s, or %.0f%% of the span, come before the first kernel. "
    .. "--filter-time %d/ leaves that out."
  if 2 * time > span then
    words = words:format(text.duration(time), 100 * time / span, first)
    return { code = "start_up", cost = time, span = span, start_ns = all.start_ns, duration_ns = time, text = words }
  end
end

---@param why string that there is no graph
---@return PathFinding[] findings
local function without_graph(why)
  local ops = gpuan.view("gpu_ops")
  local part = { ops = ops, steps = ops:limit(0), start_ns = ops:reduce("min", "start_ns"),
    end_ns = ops:reduce("max", "end_ns") }
  local found = measured(part, idle.gaps())
  local words = "Findings are for the whole span, start-up included. No saving is predicted, because %s."
  found[#found + 1] = { code = "no_predictions", text = words:format(why) }
  return found
end

diagnosis.FIELDS = { "code", "text", "cost", "span", "evidence", "remedy", "command", "saving", "gain", "steps",
  "start_ns", "duration_ns" }

---A capture with several loops, such as two solvers or prefill and decode, gets findings for each that matters.
---@return PathFinding[] findings
function diagnosis.findings()
  local too_large = require("lib.graph_size").why_too_large(scope.whole("gpu_ops"), scope.whole("api_calls"))
  if too_large then
    return without_graph(too_large)
  end
  local all = scope.filtered()
  local span, loops = all.end_ns - all.start_ns, { scope.steady(all) }
  for place = 2, #loops > 0 and MOST_LOOPS or 0 do
    local part = scope.steady(all, place)
    local time = part and part.steps:reduce("sum", "step_ns") / part.steps:reduce("distinct", "process") or 0
    loops[#loops + 1] = time > NOTABLE_LOOP * span and part or nil
  end
  local found = #loops == 0 and diagnose(all, span, "") or {}
  found[#found + 1] = #loops == 0 and late_first_kernel(all) or nil
  for _, part in ipairs(loops) do
    local steps = scope.step_numbers(part)
    for _, finding in ipairs(diagnose(part, span, #loops > 1 and " --steps " .. steps or "")) do
      finding.steps, finding.text = steps, (#loops > 1 and ("Steps %s: "):format(steps) or "") .. finding.text
      found[#found + 1] = finding
    end
  end
  local steady = scope.whole("steps"):where("state", "==", "steady"):where("gpu_end_ns", ">", all.start_ns)
  local start_up = #loops > 0 and steady:reduce("min", "gpu_start_ns") or all.start_ns
  start_up = start_up - all.start_ns
  if start_up > NOTABLE * span then
    local earlier = all.ops:where("start_ns", "<", all.start_ns + start_up)
    local is_backlog = earlier:reduce("count", "launch_end_ns") == 0 and all.ops:reduce("count", "launch_end_ns") > 0
    local words = "Start-up is left out of these findings: "
      .. ("%s, or %.0f%% of the span,"):format(text.duration(start_up), 100 * start_up / span)
      .. " come before the first steady step" .. (is_backlog and ", with work whose launch was not recorded." or ".")
    found[#found + 1] = { code = "start_up", cost = start_up, span = span, start_ns = all.start_ns,
      duration_ns = start_up, text = words }
  end
  return found
end

return diagnosis

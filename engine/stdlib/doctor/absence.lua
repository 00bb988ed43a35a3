-- Why a capture has no kernels. Recorded events outrank stored settings and messages.
local evidence = require("stdlib.doctor.evidence")
local findings = require("stdlib.doctor.findings")
local known_faults = require("stdlib.doctor.known_faults")
local missing = require("stdlib.doctor.missing")
local other_profilers = require("stdlib.doctor.other_profilers")
local text = require("stdlib.text")

local absence = {}

---@return string?
local function window_in_words()
  local delay, duration = evidence.number("capture.delay_ms"), evidence.number("capture.duration_ms")
  local trigger = evidence.setting("capture.range") or evidence.setting("capture.start_trigger") or "none"
  local parts = {}
  parts[#parts + 1] = delay > 0 and "a delay of " .. text.duration(delay * 1e6) or nil
  -- nsys stores how long it ran as the duration, whether or not one was set.
  if duration > 0 and evidence.is_from_gpuan() then
    parts[#parts + 1] = "a duration of " .. text.duration(duration * 1e6)
  end
  parts[#parts + 1] = trigger ~= "none" and trigger ~= "Immediate" and ("a capture range (%s)"):format(trigger) or nil
  return parts[1] and table.concat(parts, " and ")
end

---Adds to its evidence any bad end of a process, and the stored messages about CUDA.
---@param finding Finding
---@return Finding
local function with_stored(finding)
  local lines = finding.evidence
  for _, pid, code, signal in evidence.view("processes"):limit(8):each("pid", "exit_code", "exit_signal") do
    local how = signal and "was ended by signal " .. signal or code and code ~= 0 and "exited with status " .. code
    lines[#lines + 1] = how and ("%s %s"):format(evidence.process(pid), how) or nil
  end
  local peak = evidence.busy_peak()
  lines[#lines + 1] = peak and ("sampled GPU utilisation reached %.0f%%"):format(peak)
  for _, stored in ipairs(evidence.cuda_complaints()) do
    lines[#lines + 1] = evidence.quote(stored)
    if not finding.stored and not evidence.is_routine(stored) then
      finding.stored = stored
    end
  end
  return finding
end

---@param what string
---@param innocent_cause? string how the same evidence could arise with no failure
---@return Finding
function absence.tracing_failed(what, innocent_cause)
  local likely = known_faults.suspects("warning")
  for _, loss in ipairs(missing.losses()) do
    likely[#likely + 1] = loss
  end
  local causes = findings.as_causes(likely)
  causes[#causes + 1] = "CUPTI does not support this GPU or driver"
  causes[#causes + 1] = "another profiler or debugger held CUPTI"
  causes[#causes + 1] = "the program ended abruptly, before its GPU records were delivered"
  causes[#causes + 1] = innocent_cause
  return with_stored {
    severity = "error",
    code = "tracing_failed",
    summary = "tracing failed: " .. what,
    evidence = {},
    causes = causes,
    likely = likely[1],
    next = "Run gpuan status on that machine. Use a profiler as new as the driver, and no other at the same time.",
  }
end

---@param code string
---@param summary string
---@param advice string
---@param causes? string[]
---@return Finding
local function warning(code, summary, advice, causes)
  return with_stored {
    severity = "warning",
    code = code,
    summary = summary,
    evidence = {},
    causes = causes,
    next = advice,
  }
end

---Puts the known faults that could explain it before its other causes.
---@param finding Finding
---@return Finding
local function with_suspects(finding)
  local suspects, others = known_faults.suspects("warning"), finding.causes or {}
  finding.likely = suspects[1]
  finding.causes = table.move(others, 1, #others, #suspects + 1, findings.as_causes(suspects))
  return finding
end

---@return Finding
local function explain_pytorch()
  local causes = {}
  causes[#causes + 1] = "ProfilerActivity.CUDA was not among the profiler's activities"
  causes[#causes + 1] = "the schedule's active window held no GPU work, or step() was not called enough to reach it"
  causes[#causes + 1] = "PyTorch could not start CUPTI: it is missing, does not fit the driver, or another tool held it"
  causes[#causes + 1] = "the model and its tensors were on the CPU"
  local advice = "Pass activities=[ProfilerActivity.CPU, ProfilerActivity.CUDA], try without a schedule, "
    .. "and look for CUPTI warnings in the program's output."
  return with_suspects(warning("pytorch_no_gpu_events", "this PyTorch trace has no GPU events", advice, causes))
end

---Without calls, nothing shows whether a kernel was launched.
---@return Finding
local function explain_without_calls()
  local causes = {}
  causes[#causes + 1] = "the program launched none while it was recorded"
  causes[#causes + 1] = "tracing them failed, or they were left out of this file"
  local summary = "no kernel was recorded, and there are no CUDA calls to show whether any was launched"
  local advice = "Record with gpuan profile, which tells these causes apart."
  return with_suspects(warning("no_kernels_recorded", summary, advice, causes))
end

---@return Finding?
local function explain_from_calls()
  local calls, launches = evidence.view("api_calls"), evidence.launch_calls()
  local launched = #evidence.successful(launches)
  if launched > 0 then
    local is_capturing = #calls:where("name", function(name)
      return name and name:find("StreamBeginCapture")
    end) > 0
    return absence.tracing_failed(
      text.count(launched, "launch call was", "launch calls were") .. " recorded, but no kernel",
      is_capturing and "the launches were captured into a graph that did not run" or nil
    )
  elseif #launches > 0 then
    return with_stored {
      severity = "warning",
      code = "launches_failed",
      summary = "every kernel launch failed in the program itself",
      evidence = { ("%s returned error %d"):format(launches:get(1, "name"), launches:get(1, "result")) },
      next = "Check cudaGetLastError after the launch. Error 209 means that the program was not built for this GPU.",
    }
  end
  local copies = #evidence.view("memcpys") + #evidence.view("memsets")
  if #calls + copies == 0 or copies == 0 and evidence.is_from_pytorch() then
    return nil -- PyTorch's profiler makes a few calls of its own
  elseif #calls == 0 then
    return explain_without_calls()
  end
  local reports = (copies > 0 and "cuda_gpu_mem_time_sum, cuda_gpu_mem_size_sum, " or "")
    .. (#evidence.view("memcpys") > 0 and "memcpy_bandwidth, " or "")
    .. "cuda_api_sum"
  local window = window_in_words()
  local copies_in_words = text.count(copies, "copy or memset", "copies and memsets")
  return {
    severity = "info",
    code = "no_kernels_launched",
    summary = ("CUDA was used, but no kernel was launched%s"):format(window and " within the recorded window" or ""),
    evidence = {
      ("%s, none of them a launch, and %s"):format(text.count(#calls, "CUDA call"), copies_in_words),
      window and "recording was limited by " .. window or nil,
    },
    next = ("These reports have data: %s."):format(reports),
    needs_no_doctor = true,
  }
end

local untraced_child = "the CUDA work ran in a process that was not traced: in a container, on another machine, "
  .. "as another user, or with a cleared environment"

---@return Finding?
local function explain_from_settings()
  local window, is_initialised = window_in_words(), evidence.setting("cuda.initialized") == "true"
  local delay_ns = evidence.number("capture.delay_ms") * 1e6
  if evidence.setting("trace.cuda") == "false" then
    local ignored = evidence.ignored_options("^%-%-trace=")
    local summary = "CUDA tracing was off" .. (ignored and ", and gpuan profile ignored " .. ignored or "")
    return warning("cuda_tracing_off", summary, "Record with -t cuda,nvtx, which is the default.")
  elseif not is_initialised and evidence.busy_peak() then
    local summary = "the GPU was busy, but no traced process initialised CUDA"
    local causes = { untraced_child, "another program was using the GPU" }
    return warning("child_not_traced", summary, "Run gpuan profile directly on the program that uses the GPU.", causes)
  elseif not is_initialised then
    local causes = { "the program does not use the GPU, found none, or failed before it got that far", untraced_child }
    causes[#causes + 1] = evidence.number("capture.duration_ms") > 0 and "the duration ended first" or nil
    local advice = "Check that the program uses the GPU without the profiler, and profile that very process."
    return warning("cuda_not_initialized", "CUDA was never initialised in a traced process", advice, causes)
  elseif (evidence.setting("capture.range") or "none") ~= "none" and not evidence.setting("capture.range_start_ns") then
    local advice = "Check that the program calls cudaProfilerStart, or opens the range of -p; or leave out -c."
    return warning("capture_range_missed", "the capture range never started", advice)
  elseif delay_ns > evidence.number("capture.end_ns") then
    local summary = ("the program ended before the delay of %s did"):format(text.duration(delay_ns))
    return warning("window_missed", summary, "Record with a shorter -y.")
  elseif window then
    local summary = "no CUDA call fell within the window set by " .. window
    return warning("window_missed", summary, "Widen it, or record the whole run.")
  end
  return nil
end

---@return Finding
local function explain_without_evidence()
  local causes, window = {}, window_in_words()
  if evidence.setting("cuda.initialized") or evidence.message_like("^cuda injection initialized") then
    causes[#causes + 1] = "the program initialised CUDA, but failed or ended before using it"
    causes[#causes + 1] = "the program was killed, or crashed, before its records were delivered"
  else
    causes[#causes + 1] = "the program never initialised CUDA"
    causes[#causes + 1] = evidence.setting("trace.cuda") ~= "true" and "CUDA tracing was off" or nil
  end
  causes[#causes + 1] = evidence.setting("trace.children") == "false"
      and "the work ran in a child, and children were not traced"
    or untraced_child
  causes[#causes + 1] = window and "the work fell outside the window set by " .. window
    or "recording stopped before the work began"
  causes[#causes + 1] = "CUPTI could not trace this GPU or driver, or the program had loaded a CUPTI of its own"
  local advice = "Record again with gpuan profile, whose captures tell these causes apart, and run gpuan status."
  return with_suspects(warning("no_cuda_calls", "no CUDA call was seen", advice, causes))
end

---@return Finding
local function explain_without_events()
  local own = evidence.is_from_gpuan() and explain_from_settings()
  local peak = evidence.busy_peak()
  if own then
    return own
  elseif peak then
    local what = ("the GPU was up to %.0f%% busy, but nothing arrived"):format(peak)
    return absence.tracing_failed(what, "the GPU was busy with a program that was not traced")
  elseif evidence.is_from_pytorch() then
    return explain_pytorch()
  end
  return evidence.format_lacks("api_calls") and explain_without_calls() or explain_without_evidence()
end

---@return Finding? finding nil if the capture has kernels, or if its format could hold none
---@return Finding[] suspects the known faults that could be behind it
function absence.of_kernels()
  if #evidence.view("kernels") > 0 or evidence.format_lacks("kernels") then
    return nil, {}
  end
  local graphs = missing.hidden_graphs()
  if graphs then
    return graphs, {}
  end
  local other = other_profilers.of_capture()
  if other then
    local advice, causes = other.no_kernels.next, other.no_kernels.causes
    return missing.losses()[1] or warning("no_kernels_recorded", "no kernel was recorded", advice, causes), {}
  end
  local found, lost = known_faults.refusal() or explain_from_calls(), missing.losses()[1]
  if lost and not (found and found.severity == "error") then
    return lost, {} -- a capture with holes cannot show that something never happened
  end
  found = found or explain_without_events()
  local is_unexplained = found.severity == "error" or found.code == "no_cuda_calls"
    or found.code == "no_kernels_recorded" or found.code == "pytorch_no_gpu_events"
  return found, is_unexplained and known_faults.suspects(found.severity == "error" and "error" or "warning") or {}
end

return absence

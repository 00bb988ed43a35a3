-- What is lost from a capture, or misleading in it.
local evidence = require("lib.doctor.evidence")
local text = require("lib.text")

local quality = {}

local copy_again = "If this file is a copy, copy it again. Reports cover what remains."

---@type table<string, string[]> what each code of lost data means, and what to do
local losses = {
  capture_cut = { "the capture is cut short", copy_again },
  frame_damaged = { "part of the capture is damaged", copy_again },
  frames_missing = { "part of the capture is missing", "Check that the recording had disk space." },
  write_failed = { "part of the capture could not be written", "Record to a disk with more room." },
  recorder_not_started = { "a process was not recorded", "Give it more memory or threads, and record again." },
  broken_json = { "part of the trace is not valid JSON", "Export the trace again, or mend the place named." },
  unknown_category = { "events of an unknown category were left out", "Look for a gpuan that reads them." },
  unreadable_rows = { "some rows could not be read", "Mend the row named, or export the table again." },
  missing_column = { "the export lacks a column that some events need", "Export it again, or with another nsys." },
  missing_names = { "some names are missing from the export", "Export it again, with all its tables." },
  invalid_records = {
    "records with impossible times were left out",
    "Synchronize the device before the program exits. A GPU that is short of memory causes these too.",
  },
  records_dropped = { "the recorder dropped events", "Record less, or to a faster disk with more room." },
  cupti_dropped = { "CUPTI dropped records", "Record a shorter window, or synchronize more often." },
  process_killed = {
    "a process ended before its last CUDA records were delivered",
    "Let the program exit normally, or use -d to stop recording before it is killed.",
  },
  foreign_buffers = { "another profiler took over CUPTI", "Turn off torch.profiler and the like while recording." },
  cupti_error = { "CUPTI stopped tracing after an error", "Run gpuan status, and try a newer libcupti." },
}

---@return Finding[]
function quality.losses()
  local found, by_code = {}, {}
  for _, stored in ipairs(evidence.messages()) do
    local code = stored.code or "data_lost"
    if stored.lost == 1 and not by_code[code] then
      local words = losses[code] or { "some data could not be read", "Reports cover what remains." }
      by_code[code] = { severity = "error", code = code, summary = words[1], evidence = {}, next = words[2] }
      found[#found + 1] = by_code[code]
    end
    if stored.lost == 1 and #by_code[code].evidence < 8 then
      table.insert(by_code[code].evidence, stored.message)
    end
  end
  return found
end

---@return Finding?
function quality.hidden_graphs()
  local graphs = evidence.view("graphs")
  if #graphs == 0 then
    return nil
  end
  local hidden = graphs:reduce("sum", "duration_ns")
  local share = 100 * hidden / math.max(evidence.view("gpu_ops"):reduce("sum", "duration_ns"), 1)
  local amount = share >= 90 and "nearly all" or share >= 50 and "most" or "some"
  local executions = text.count(#graphs, "graph execution")
  return {
    severity = "warning",
    code = "graphs_hide_kernels",
    summary = ("graphs recorded whole hide %s GPU time"):format(amount),
    evidence = { ("%s took %s, %.1f%% of all GPU time"):format(executions, text.duration(hidden), share) },
    next = "Record with --cuda-graph-trace=node to see the kernels inside them.",
  }
end

---@return Finding?
local function killed()
  local lines, signalled = {}, evidence.view("processes"):where("exit_signal")
  for _, pid, name, signal in signalled:limit(8):each("pid", "name", "exit_signal") do
    lines[#lines + 1] = ("process %s (%s) was ended by signal %d"):format(pid, name or "unnamed", signal)
  end
  local duration_ms = evidence.is_from_gpuan() and evidence.number("capture.duration_ms") or 0
  local was_planned = duration_ms > 0
    and evidence.number("capture.end_ns") >= (evidence.number("capture.delay_ms") + duration_ms) * 1e6
  if #lines == 0 or was_planned then
    return nil
  end
  return {
    severity = "warning",
    code = "process_killed",
    summary = "a process was killed, so the capture may stop early",
    evidence = lines,
    next = "Signal 9 often means the out-of-memory killer or a job's time limit; 11 and 6 mean a crash.",
  }
end

---@return Finding?
local function untraced_process()
  local worked = evidence.view("gpu_ops"):where("kind", function(kind)
    return kind == "kernel" or kind == "graph"
  end):group { by = "process", ops = { "count" } }
  local launchers = evidence.successful(evidence.launch_calls())
    :group { by = "process", pid = { "first", "pid" }, calls = { "count" } }
  local silent = launchers:join(worked, { on = "process" }):where("ops", "==", nil)
  if #evidence.view("kernels") == 0 or #silent == 0 then
    return nil
  end
  local calls = text.count(silent:get(1, "calls"), "launch call")
  local what = ("process %s made %s, but has no kernels"):format(silent:get(1, "pid"), calls)
  return require("lib.doctor.absence").tracing_failed(what)
end

---@return Finding?
local function skew()
  local found = require("lib.idle").skew(evidence.view("gpu_ops"))
  return found and {
    severity = "warning",
    code = "clock_skew",
    summary = "the GPU's and the host's clocks disagree",
    evidence = { found },
    next = "Durations are sound. Distrust queue times and the causes of idle time.",
  }
end

---@return Finding?
local function unlaunched()
  local kernels = evidence.view("kernels")
  local orphans = kernels:where("launch_id", "==", nil)
  return #orphans > 0 and #evidence.view("api_calls") > 0 and {
    severity = "info",
    code = "launches_not_recorded",
    summary = "some kernels have no recorded launch call",
    evidence = {
      ("%d of %d kernels, taking %s"):format(#orphans, #kernels, text.duration(orphans:reduce("sum", "duration_ns"))),
    },
    next = "They were probably launched before recording began. Summaries count them; --launched-in cannot.",
  } or nil
end

---@return Finding?
local function unfinished()
  local open = evidence.view("ranges"):where("unfinished", "==", 1)
  return #open > 0 and {
    severity = "info",
    code = "ranges_unfinished",
    summary = "some ranges were still open when the capture ended",
    evidence = { ("%s, such as '%s'"):format(text.count(#open, "range"), open:get(1, "name") or "") },
    next = "They were closed at the capture's end. Check that every push has its pop.",
  } or nil
end

---@type (fun(): Finding?)[]
quality.checks = { quality.hidden_graphs, killed, untraced_process, skew, unlaunched, unfinished }

return quality

-- What was captured, in a few lines.
local evidence = require("lib.doctor.evidence")
local text = require("lib.text")

local contents = {}

local counted_views = { "kernels", "memcpys", "memsets", "graphs", "api_calls", "syncs", "ranges", "marks", "os_calls",
  "mpi_calls", "openacc_calls", "allocations", "page_faults", "metrics", "cpu_samples", "context_switches" }
local instant_views = { marks = true, allocations = true, metrics = true, cpu_samples = true, context_switches = true }

---@param items (string|false)[]
---@return string?
local function joined(items)
  local present = {}
  for _, item in ipairs(items) do
    present[#present + 1] = item or nil
  end
  return present[1] and table.concat(present, ", ")
end

---@param label string
---@param name string
---@return string|false
local function labelled(label, name)
  return evidence.setting(name) and label .. evidence.setting(name) or false
end

---@return string?
local function software()
  local cuda = math.tointeger(evidence.number("driver.cuda_version")) or 0
  local tool = joined { labelled("", "tool.name"), labelled("", "tool.version") }
  return joined {
    tool and (evidence.is_from_nsys() and "exported by " or "") .. tool:gsub(", ", " ") or false,
    labelled("driver ", "driver.version"),
    cuda > 0 and ("CUDA %d.%d"):format(cuda // 1000, cuda % 1000 // 10),
    labelled("CUPTI version ", "cupti.version"),
    labelled("from ", "cupti.path"),
  }
end

---@return string?
local function gpus()
  local counts, names = {}, {}
  for _, name in ipairs(evidence.gpu_names()) do
    names[#names + 1], counts[name] = not counts[name] and name or nil, (counts[name] or 0) + 1
  end
  for number, name in ipairs(names) do
    names[number] = counts[name] > 1 and ("%d x %s"):format(counts[name], name) or name
  end
  local used = evidence.view("gpu_ops"):reduce("distinct", "gpu")
  local described = joined(names) or "not described"
  return evidence.format_lacks("gpu_ops") and described or ("%s (%d with work)"):format(described, used)
end

---@return string?
local function processes()
  local all, lines = evidence.view("processes"):where("pid"), {}
  for _, pid, name, rank, code, signal in all:limit(8):each("pid", "name", "rank", "exit_code", "exit_signal") do
    local ending = signal and "signal " .. signal or code and "exit " .. code or false
    local details = joined { name or false, rank and "rank " .. rank or false, ending }
    lines[#lines + 1] = pid .. (details and " (" .. details .. ")" or "")
  end
  if #all == 0 then -- only the events name them
    local events = evidence.view(#evidence.view("api_calls") > 0 and "api_calls" or "gpu_ops")
    all = events:where("pid"):group { by = "process", pid = { "first", "pid" } }
    for _, pid in all:limit(8):each("pid") do
      lines[#lines + 1] = tostring(pid)
    end
  end
  lines[#lines + 1] = #all > 8 and ("and %d more"):format(#all - 8)
  return joined(lines)
end

---@return string?
local function input_format()
  local lacking = (evidence.setting("format.lacks") or ""):gsub(",%s*", ", ")
  return lacking ~= "" and ("%s, which cannot hold %s"):format(evidence.setting("format.name") or "one", lacking)
    or evidence.setting("format.name")
end

---@param count integer
---@param view string
---@return string
local function count_of(count, view)
  return text.count(count, view == "context_switches" and "context_switch" or view:sub(1, -2), view)
end

---A profiler keeps a call that was under way when it stopped, so events can cover more than the recording.
---@param last number the end of the last event
---@return string|false
local function recording_end(last)
  if not evidence.setting("capture.end_ns") then
    return false
  end
  local ended, later = evidence.number("capture.end_ns"), {}
  for number, name in ipairs(last > 1.01 * ended and counted_views or {}) do
    local count = #evidence.view(name):where(instant_views[name] and "start_ns" or "end_ns", ">", ended)
    later[number] = count > 0 and count_of(count, name)
  end
  local outlasting = joined(later)
  return "recording ended at " .. text.duration(ended) .. (outlasting and ", before the end of " .. outlasting or "")
end

---@return { code: string, summary: string }[]
function contents.describe()
  local counts, first, last = {}, math.huge, -math.huge
  for _, name in ipairs(counted_views) do
    local rows = evidence.view(name)
    if #rows > 0 then
      local is_instant = instant_views[name]
      counts[#counts + 1] = count_of(#rows, name)
      first = math.min(first, rows:reduce("min", "start_ns"))
      last = math.max(last, rows:reduce("max", "start_ns"), not is_instant and rows:reduce("max", "end_ns") or last)
    end
  end
  local covered = #counts > 0 and ("events cover %s, from %s"):format(text.duration(last - first), text.duration(first))
  local facts = {
    { code = "tool", summary = software() or "not recorded" },
    { code = "gpus", summary = gpus() },
    { code = "processes", summary = processes() or "not described" },
    { code = "events", summary = joined(counts) or "none" },
    { code = "time", summary = joined { covered, recording_end(last) } or "not recorded" },
  }
  if input_format() then
    table.insert(facts, 1, { code = "format", summary = input_format() })
  end
  return facts
end

return contents

-- What a capture says about itself, whatever the user's filters.
local evidence = {}

evidence.view = require("stdlib.unfiltered")

local settings

---A setting's value; the first, if processes differ.
---@param name string
---@return string?
function evidence.setting(name)
  if not settings then
    settings = {}
    for _, key, value in evidence.view("settings"):each("name", "value") do
      settings[key or ""] = settings[key or ""] or value
    end
  end
  return settings[name]
end

---@param name string
---@return number
function evidence.number(name)
  return tonumber(evidence.setting(name)) or 0
end

---gpuan's recorder stores what it did. Other tools' settings can contradict their own events.
---@return boolean
function evidence.is_from_gpuan()
  return evidence.setting("tool.name") == "gpuan"
end

---An export states the version of the nsys that made it, which may be years newer than the one that recorded.
---@return boolean
function evidence.is_from_nsys()
  return evidence.setting("tool.name") == "Nsight Systems"
end

---The options that gpuan profile was given and does not support, as in "--trace=osrt".
---@param pattern string what one must match
---@return string?
function evidence.ignored_options(pattern)
  local found = {}
  for option in (evidence.setting("capture.ignored_options") or ""):gmatch("%S+") do
    found[#found + 1] = option:lower():find(pattern) and option or nil
  end
  return found[1] and table.concat(found, " ")
end

---@return boolean
function evidence.is_from_pytorch()
  return evidence.setting("tool.name") == "PyTorch profiler"
end

---Whether the input's format cannot hold the view, whose emptiness then shows nothing.
---@param view string
---@return boolean
function evidence.format_lacks(view)
  local lacking = ("," .. (evidence.setting("format.lacks") or "") .. ","):gsub("%s", "")
  return lacking:find("," .. view .. ",", 1, true) ~= nil
    or view == "gpu_ops" and evidence.format_lacks("kernels") and evidence.format_lacks("memcpys")
end

---@param pid integer?
---@return string
function evidence.process(pid)
  return pid and "process " .. pid or "a process"
end

---@class StoredMessage
---@field severity string
---@field origin string?
---@field code string?
---@field message string
---@field lost integer?
---@field count integer? records concerned

local messages

---Each distinct message once.
---@return StoredMessage[]
function evidence.messages()
  messages = messages
    or evidence
      .view("diagnostics")
      :where("message")
      :derive("message", "message", function(message)
        return (message:gsub("%s+", " "):gsub(" $", ""))
      end)
      :group({ by = { "severity", "origin", "code", "message", "lost" }, count = { "sum", "count" } })
      :rows()
  return messages
end

---@param pattern string a Lua pattern in lower case
---@return string? message the first that matches
function evidence.message_like(pattern)
  for _, stored in ipairs(evidence.messages()) do
    if stored.message:lower():find(pattern) then
      return stored.message
    end
  end
  return nil
end

---@param stored StoredMessage
---@return string
function evidence.quote(stored)
  return ('stored %s: "%s"'):format(stored.severity or "message", stored.message)
end

local routine_messages = { "^No CUDA events collected", "^Not all CUDA events might have been collected",
  "^CUDA profiling might have not been started correctly" }

---Whether nsys stores the message in healthy captures too, so that it is no reason for anything.
---@param stored StoredMessage
---@return boolean
function evidence.is_routine(stored)
  for _, pattern in ipairs(routine_messages) do
    if stored.message:find(pattern) then
      return true
    end
  end
  return false
end

local optional_features = { "unified.?memory", "%f[%a]uvm%f[%A]", "%f[%a]um_", "metric", "nvml", "sampl", "backtrace",
  "paranoid", "nvgpuctrperm", "none of the installed gpus" }

---Whether a message is about something that kernels are traced without, and so cannot explain their absence.
---@param stored StoredMessage
---@return boolean
function evidence.is_about_an_option(stored)
  if stored.origin == "recorder" then -- by its code, since its messages hold paths
    return stored.code == "kind_refused" or stored.code == "cupti_step_failed"
  end
  local lower = stored.message:lower():gsub("%S+", function(word)
    return word:find("^/") and ""
  end)
  if lower:find("cupti_error_not_compatible") then
    return not lower:find("kernel")
  end
  for _, pattern in ipairs(optional_features) do
    if lower:find(pattern) then
      return true
    end
  end
  return false
end

---The profiler's errors, then its warnings, that bear on tracing CUDA.
---@return StoredMessage[]
function evidence.cuda_complaints()
  local found = {}
  for _, severity in ipairs { "error", "warning" } do
    for _, stored in ipairs(evidence.messages()) do
      local lower = stored.message:lower()
      local is_about_cuda = lower:find("cuda") or lower:find("cupti") or lower:find("gpu%f[%A]")
      if #found < 8 and stored.severity == severity and is_about_cuda and not evidence.is_about_an_option(stored) then
        found[#found + 1] = stored
      end
    end
  end
  return found
end

---The same, in quotes.
---@return string[]
function evidence.cuda_messages()
  local quoted = {}
  for number, stored in ipairs(evidence.cuda_complaints()) do
    quoted[number] = evidence.quote(stored)
  end
  return quoted
end

---@param name string?
---@return boolean
local function launches_kernels(name)
  return name ~= nil and (name:find("Launch") or false) and not name:find("Host") and not name:find("Configur") and true
end

---Calls that launch kernels or graphs.
---@return gpuan.Table
function evidence.launch_calls()
  return evidence.view("api_calls"):where("name", launches_kernels)
end

---@param calls gpuan.Table
---@return gpuan.Table
function evidence.successful(calls)
  return calls:compute("result", "result", "or", 0):where("result", "==", 0)
end

-- A desktop alone keeps a GPU a few percent busy.
local busy_percent = 10

---The highest GPU utilisation sampled, in percent, if it shows real work.
---@return number?
function evidence.busy_peak()
  local peak = evidence.view("metrics"):where("name", function(name)
    return name and (name:find("^GPU Utilization") or name:find("^SMs? Active") or name:find("^GR Active"))
  end):reduce("max", "value")
  return peak and peak >= busy_percent and peak or nil
end

---@return string[] names with repeats
function evidence.gpu_names()
  local names = {}
  local gpus = evidence.view("devices"):group { by = "gpu", name = { "first", "name" } }
  for _, name in gpus:where("name"):each("name") do
    names[#names + 1] = name
  end
  for name in (#names == 0 and evidence.setting("host.gpus") or ""):gmatch("[^;]+") do
    names[#names + 1] = name
  end
  return names
end

---What cuptiGetVersion gives before release 13, from which on it spells the release out.
local releases_by_version = { [19] = 1200, [20] = 1202, [21] = 1203, [22] = 1204, [23] = 1205, [24] = 1206,
  [25] = 1207, [26] = 1208, [27] = 1209, [28] = 1209 }

---The CUPTI release, as 1202 for 12.2, from the recorder's settings or from what nsys says it loaded.
---Both results are the same unless the evidence fits several releases.
---@return integer? oldest
---@return integer? newest
function evidence.cupti_release()
  local version = math.tointeger(evidence.number("cupti.version")) or 0
  local release = version >= 100000 and version // 100 or releases_by_version[version]
  if release then
    return release, release
  end
  local path = evidence.setting("cupti.path") or evidence.message_like("libcupti%.so%.%d+%.%d") or ""
  local major, minor = path:match("libcupti%.so%.(1%d)%.(%d%d?)%f[%D]")
  if not major then
    local fallback = evidence.message_like("libraries for driver version") or ""
    major, minor = fallback:match("for driver version (%d%d)%.(%d%d?)")
  end
  if major then
    release = math.floor(tonumber(major) * 100 + tonumber(minor))
    return release, release
  elseif version == 18 then -- which 11.8, 12.0 and 12.1 share
    return path:find("libcupti%.so%.12") and 1200 or 1108, 1201
  elseif version > 0 and version < 18 then
    return 0, 1107
  end
  return nil, nil
end

return evidence

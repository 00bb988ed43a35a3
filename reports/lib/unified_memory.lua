-- Page migrations and page faults of unified memory.
local unified_memory = {}

---Adds up migrations between host and GPU, and faults. A sum of nothing is NULL: faults are recorded only on
---request. Skips the report if there is neither.
---@param by? string
---@return gpuan.Table groups to_device, to_host, bytes, time, cpu_faults, gpu_faults, lowest and highest
function unified_memory.totals(by)
  local copies, faults = gpuan.view("memcpys"), gpuan.view("page_faults")
  local function migrations(direction, name)
    local moved = copies:where("direction", "==", direction)
    return moved:select { "address", "bytes", time = "duration_ns", [name] = "bytes" }
  end
  local events = gpuan.concat {
    migrations("Unified Host-to-Device", "to_device"),
    migrations("Unified Device-to-Host", "to_host"),
    faults:where("side", "==", "CPU"):select { "address", cpu_faults = "faults" },
    faults:where("side", "==", "GPU"):select { "address", gpu_faults = "faults" },
  }
  if #events == 0 then
    local reason = require("lib.no_data").reason("page_faults")
    gpuan.skip(gpuan.filtered_out("memcpys") or ("there are no unified-memory migrations, and " .. reason))
  elseif #gpuan.view("page_faults", { ignore = "all" }) == 0 then
    gpuan.note(
      ("Only migrations are counted: %s."):format((require("lib.no_data").reason("page_faults"):gsub("%.$", "")))
    )
  end
  local sums = { "to_device", "to_host", "bytes", "time", "cpu_faults", "gpu_faults" }
  local statistics = { by = by, lowest = { "min", "address" }, highest = { "max", "address" } }
  for _, name in ipairs(sums) do
    statistics[name], statistics["any_" .. name] = { "sum", name }, { "max", name }
  end
  local groups = events:group(statistics)
  for _, name in ipairs(sums) do
    groups = groups:compute(name, name, "if", "any_" .. name)
  end
  return groups
end

return unified_memory

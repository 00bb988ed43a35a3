-- Where each GPU's time went. docs/reference/gpu-time.md gives the definitions.
local classes = require("lib.classes")

local timeline = {}

---Adds up `duration_ns` into one column for each test, given the counts that a sweep found.
---@param segments gpuan.Table
---@param counts string[] the sweep's layers
---@param tests table<string, fun(...: integer): boolean>
---@return gpuan.Table totals a row a GPU, with `span` and `most`, the highest first count
function timeline.totals(segments, counts, tests)
  local states = segments:group { by = { "gpu", table.unpack(counts) }, time = { "sum", "duration_ns" } }
  local sums = { by = "gpu", span = { "sum", "time" }, most = { "max", counts[1] } }
  for name, test in pairs(tests) do
    states = states:derive(name, counts, test):compute(name, "time", "if", name)
    sums[name] = { "sum", name }
  end
  return states:group(sums)
end

---Adds the totals to `rows`, as 0 for a GPU whose events all have no length.
---@param rows gpuan.Table
---@param totals gpuan.Table
---@return gpuan.Table
function timeline.join_totals(rows, totals)
  rows = rows:join(totals, { on = "gpu" })
  for _, name in ipairs(totals:columns()) do
    rows = name == "gpu" and rows or rows:compute(name, name, "or", 0)
  end
  return rows
end

local roles = { "computing", "communicating", "copying" }
local role_of_class = { [classes.COMMUNICATION] = "communicating", [classes.RUNTIME_COPY] = "copying" }

---@param kind string
---@param name string
---@return string
function timeline.role_of(kind, name)
  if kind == "memcpy" or kind == "memset" then
    return "copying"
  end
  return kind == "kernel" and name and role_of_class[classes.of(name)] or "computing"
end

---Whether the filters leave out GPU work between the work they keep, so that a gap may not be idle time.
---@return boolean
function timeline.has_holes()
  local kept = gpuan.view("gpu_ops")
  if #gpuan.view("gpu_ops", { ignore = { "pid", "stream", "kernel", "launch" } }) > #kept then
    return true
  end
  local of_any_step = gpuan.view("gpu_ops", { ignore = { "step" } })
  if #of_any_step == #kept then
    return false
  end
  local spans = kept:group { by = "gpu", start_ns = { "min", "start_ns" }, end_ns = { "max", "end_ns" } }
  return #of_any_step:innermost(spans, { on = "gpu" }):where("outer_start_ns") > #kept
end

local segments

---The sweep of all GPU work, with counts of `computing`, `communicating` and `copying`.
---@return gpuan.Table
function timeline.segments()
  if not segments then
    if timeline.has_holes() then
      gpuan.note("Time in which a GPU ran only work that the filters leave out counts as idle.")
    end
    local ops = gpuan.view("gpu_ops"):derive("role", { "kind", "name" }, timeline.role_of)
    segments = ops:sweep { by = "gpu", layer = "role", layers = roles }
  end
  return segments
end

---@param some? gpuan.Table of the segments; by default, all
---@return gpuan.Table breakdown span, compute, comm, copy, idle, all_comm and hidden_comm of each GPU
function timeline.breakdown(some)
  local totals = timeline.totals(some or timeline.segments(), roles, {
    compute = function(computing)
      return computing > 0
    end,
    comm = function(computing, communicating)
      return computing == 0 and communicating > 0
    end,
    copy = function(computing, communicating, copying)
      return computing + communicating == 0 and copying > 0
    end,
    idle = function(computing, communicating, copying)
      return computing + communicating + copying == 0
    end,
    hidden_comm = function(computing, communicating)
      return computing > 0 and communicating > 0
    end,
  })
  local gpus = gpuan.view("gpu_ops"):group { by = "gpu" }
  return timeline.join_totals(gpus, totals):compute("all_comm", "comm", "+", "hidden_comm")
end

---@param breakdown gpuan.Table
---@return gpuan.Row whole its columns, summed over the GPUs
function timeline.summed(breakdown)
  local whole = {}
  for _, name in ipairs { "span", "compute", "comm", "copy", "idle", "all_comm", "hidden_comm" } do
    whole[name] = breakdown:reduce("sum", name)
  end
  return whole
end

return timeline

-- What was different in a slow step, against the steady step of median length.
local step_times, text = require("lib.step_times"), require("lib.text")

local outliers = {}

---@type table<string, gpuan.Table>
local windows = {}

---@param view string
---@param step gpuan.Row
---@return gpuan.Table events that start within its Step Time, or with the next step
local function through(view, step)
  local key, times = view .. step.id, { from = step.gpu_start_ns, to = step.gpu_start_ns + step.step_ns }
  windows[key] = windows[key]
    or gpuan.view(view, step_times.WHOLE)
      :filter("start_ns >= :from and start_ns <= :to", times)
      :where("process", "==", step.process)
  return windows[key]
end

---@param view string
---@param step gpuan.Row
---@return gpuan.Table events that start within its Step Time
local function during(view, step)
  return through(view, step):where("start_ns", "<", step.gpu_start_ns + step.step_ns)
end

---@param own gpuan.Table events of the slow step
---@param usual gpuan.Table those of the usual one
---@return gpuan.Table names with `count`, `ns`, `usual_count` and `more_ns`, by which they are sorted
local function growth(own, usual)
  local sums = { by = "name", count = { "count" }, ns = { "sum", "duration_ns" } }
  return own:where("name"):group(sums)
    :join(usual:group(sums), { on = "name", prefix = "usual_" })
    :with("usual_count", "coalesce(usual_count, 0)")
    :with("more_ns", "ns - coalesce(usual_ns, 0)")
    :sort("-more_ns", "name")
end

---@param row gpuan.Row of growth
---@param name string
---@return string
local function describe(row, name)
  local counts = row.count ~= row.usual_count and (", %d against %d"):format(row.count, row.usual_count) or ""
  return ("%s (+%s%s)"):format(name, text.duration(row.more_ns), counts)
end

---@param step gpuan.Row
---@param usual gpuan.Row
---@return string?
local function gpu_cause(step, usual)
  local top = growth(during("gpu_ops", step), during("gpu_ops", usual)):limit(1):rows()[1]
  if not top or top.more_ns <= 0 then
    return nil
  end
  return "most in " .. describe(top, top.name:find("^%[") and top.name or gpuan.short_name(top.name))
end

---@param step gpuan.Row
---@return integer ns of its Step Time in which the GPU was idle, and the next operation was not yet launched
local function wait_for_host(step)
  local gaps = through("gpu_ops", step):sweep({ by = "device" }):where("active", "==", 0)
  return gaps:with("late", "max(0, min(duration_ns, after_launch_end_ns - start_ns))"):reduce("sum", "late") or 0
end

---@param step gpuan.Row
---@param threads gpuan.Table with `launch_tid`
---@return gpuan.Table events the threads' calls and ranges, but for those that are steps, and so explain nothing
local function host_events(step, threads)
  local times = { "process", "start_ns", "end_ns" }
  local steps = gpuan.view("steps", step_times.WHOLE):select { is_step = "step", table.unpack(times) }
  local ranges = during("ranges", step):join(steps, { on = times }):where("is_step", "==", nil)
  local parts = { ranges:select({ "name", "tid", "duration_ns" }):set("activity", "Range") }
  for _, view in ipairs { "api_calls", "mpi_calls", "os_calls" } do
    parts[#parts + 1] = during(view, step):select { "name", "tid", "duration_ns" }
  end
  return gpuan.concat(parts):join(threads, { on = { tid = "launch_tid" } }):where("launch_tid")
end

---The shortest call or range of the launching threads whose growth would explain half of the added idle time. A
---numbered name may be new in every step, so it is also compared with its like. A wait for the GPU does not idle it.
---@param step gpuan.Row
---@param usual gpuan.Row
---@return string
local function host_cause(step, usual)
  if wait_for_host(step) - wait_for_host(usual) < (step.idle - usual.idle) / 2 then
    return "mostly with its next work already launched"
  end
  local threads = during("gpu_ops", step):where("launch_tid"):group { by = "launch_tid" }
  local own, typical, fold = host_events(step, threads), host_events(usual, threads), require("lib.host").fold_numbers
  local top = gpuan.concat({ growth(own, typical), growth(fold(own, "name"), fold(typical, "name")) })
    :where("more_ns", ">=", (step.idle - usual.idle) / 2)
    :where({ "name", "usual_count" }, function(name, usual_count)
      return not name:find("Synchronize") and (usual_count > 0 or not name:find("%f[%w]%d"))
    end)
    :sort("ns", "name")
    :limit(1)
    :rows()[1]
  return top and "the host was longer in " .. describe(top, top.name) or "no one call or range on the host explains it"
end

---@param step gpuan.Row with its kernels and parts
---@param usual gpuan.Row the same
---@return string
function outliers.explain(step, usual)
  local excess, words = step.step_ns - usual.step_ns, {}
  local more_idle = (step.idle or 0) - (usual.idle or 0)
  if not step.idle then
    return "the filters leave out its work"
  end
  if excess - more_idle >= excess / 4 then
    words[#words + 1] = ("GPU busy +%s"):format(text.duration(excess - more_idle))
    words[#words + 1] = gpu_cause(step, usual)
  end
  if more_idle >= excess / 4 then
    words[#words + 1] = ("GPU idle +%s"):format(text.duration(more_idle))
    words[#words + 1] = step.host_ns and host_cause(step, usual) or nil
  end
  if step.kernels ~= usual.kernels then
    words[#words + 1] = ("%s against %d"):format(text.count(step.kernels, "kernel"), usual.kernels)
  end
  return table.concat(words, "; ")
end

return outliers

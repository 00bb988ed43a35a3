-- The user's choice of what counts, applied to every view that any report reads.
local native, import = ...

local filters = {}

---@type gpuan.Filters
local chosen = {}
local gpu_kinds = { "kernels", "memcpys", "memsets", "graphs" }
local is_gpu_work = { kernels = true, memcpys = true, memsets = true, graphs = true }
local why_empty, memory = {}, {}

---Comes before any view is read. Fails on wrong usage.
---@param given gpuan.GivenFilters
function filters.set(given)
  chosen = next(given) and import("report/filter_syntax").parse(given) or {}
end

---@generic T
---@param key string
---@param make fun(): T
---@return T
local function once(key, make)
  memory[key] = memory[key] or make()
  return memory[key]
end

---@param rows gpuan.Table
---@param column string
---@return gpuan.Value[]
local function distinct(rows, column)
  local values = {}
  for _, value in rows:where(column):group({ by = column }):sort(column):each(column) do
    values[#values + 1] = value
  end
  return values
end

---@param wanted string
---@param names string[]
---@return string
local function near_names(wanted, names)
  local distance = {}
  for _, name in ipairs(names) do
    distance[name] = native.distance(wanted, name)
  end
  table.sort(names, function(a, b)
    return distance[a] < distance[b] or distance[a] == distance[b] and a < b
  end)
  return #names == 0 and "the capture has none"
    or ("the nearest are '%s'"):format(table.concat(names, "', '", 1, math.min(#names, 5)))
end

---The instances of a named range, sorted by start. Skips the report if there are none.
---@param option string
---@param choice gpuan.RangeChoice
---@return gpuan.Table
local function instances(option, choice)
  local ranges = native.view("ranges")
  if chosen.pid then
    ranges = ranges:where("pid", function(pid)
      return chosen.pid[pid]
    end)
  end
  local found = ranges:where({ "name", "domain" }, choice.matches)
  if #found == 0 then
    local labelled = ranges:derive("label", { "name", "domain" }, function(name, domain)
      return name and domain and name .. "@" .. domain or name
    end)
    local near = near_names(choice.name, distinct(labelled, "label"))
    native.fail(("--%s: no range is named '%s'; %s"):format(option, choice.name, near), "no data")
  end
  return found:sort("start_ns", "-duration_ns")
end

---@param option string
---@param count integer
local function fail_on_index(option, count)
  native.fail(("--%s: the range has only the instances 0 to %d"):format(option, count - 1), "no data")
end

---@return integer? from
---@return integer? to
function filters.window()
  local window = once("window", function()
    if not chosen.nvtx then
      return chosen.time or {}
    end
    local found, row = instances("filter-nvtx", chosen.nvtx), chosen.nvtx.first + 1
    if row > #found then
      fail_on_index("filter-nvtx", #found)
    end
    return { found:get(row, "start_ns"), found:get(row, "end_ns") }
  end)
  return window[1], window[2]
end

---The ranges of --launched-in or --per. Each process counts its own instances.
---@return gpuan.Table
local function launch_ranges()
  local choice = chosen.launched_in --[[@as gpuan.RangeChoice]]
  local numbered = instances(chosen.launch_option, choice):set("one", 1):running_sum("instance", "one", "process")
  local found = numbered:where("instance", ">", choice.first):where("instance", "<=", choice.last + 1)
  if #found == 0 then
    fail_on_index(chosen.launch_option, numbered:reduce("max", "instance"))
  end
  if chosen.per then -- part of a step would pass for a fast one
    found = found:where("unfinished", "~=", 1)
  end
  return #found > 0 and found or native.fail("--per: the capture ended before the range did", "no data")
end

---@return string? range as given to --per
function filters.step_range()
  return chosen.per
end

---The instances of the range of --per, in all processes, sorted by start.
---@return gpuan.Table chosen those that it numbers, within any time filter
---@return gpuan.Table all
function filters.steps()
  local from, to = filters.window()
  local steps = once("ranges", launch_ranges)
  steps = from and steps:where("end_ns", ">=", from) or steps
  return to and steps:where("start_ns", "<", to) or steps, instances("per", chosen.launched_in)
end

---Whether the user asks about some kernels or streams only.
---@return boolean
function filters.selects_part_of_work()
  return chosen.kernel ~= nil or chosen.stream ~= nil
end

---Adds `chosen`, which is NULL unless the call lies in one of those ranges, and `chosen_elsewhere` if that
---range is another thread's. Autograd's calls also lie in the ranges of the thread that called backward().
---@param rows gpuan.Table
---@param prefix string of the columns that describe the call
---@param view string
---@return gpuan.Table
local function mark_launches(rows, prefix, view)
  local ranges = once("ranges", launch_ranges)
  local function mark(marked, name, among, on)
    local options = { on = on, from = prefix .. "start_ns", to = prefix .. "end_ns", prefix = name .. "_" }
    return marked:innermost(among, options):compute(name, name .. "_id", ">=", 0)
  end
  local on_thread = { "process", [prefix .. "tid"] = "tid" }
  -- A range that ends on another thread belongs to none.
  rows = mark(rows, "on_thread", ranges, chosen.any_thread and "process" or on_thread)
  rows = mark(rows, "in_process", ranges:where("end_tid"), "process"):compute("chosen", "on_thread", "or", "in_process")
  rows = mark(rows, "chosen_elsewhere", ranges, "process")
  if #rows:filter("chosen_elsewhere and chosen is null") == 0 then
    return rows
  end
  rows = require("stdlib.autograd").with_callers(rows, prefix .. "id", view == "operators" and view or nil)
  rows = mark(rows, "for_caller", ranges:where("tid"), { "process", caller_tid = "tid" })
  return rows:compute("chosen", "chosen", "or", "for_caller")
end

---@param rows gpuan.Table
---@param view string
---@param format string
local function warn_left_out(rows, view, format)
  if #rows > 0 then
    local text = require("stdlib.text")
    local count, time = text.count(#rows, view:sub(1, -2)), text.duration(rows:reduce("sum", "duration_ns"))
    native.remark(format:format(("--%s leaves out %s (%s)"):format(chosen.launch_option, count, time)), "warning")
  end
end

---@param rows gpuan.Table
---@param view string
---@return gpuan.Table
local function keep_launched(rows, view)
  local marked = mark_launches(rows, is_gpu_work[view] and "launch_" or "", view)
  if is_gpu_work[view] then
    warn_left_out(rows:where("launch_id", "==", nil), view, "%s whose launch was not recorded")
    local elsewhere = marked:where("chosen_elsewhere"):where("chosen", "==", nil)
    warn_left_out(elsewhere, view, "%s that other threads launched meanwhile; --any-thread keeps them")
  end
  return marked:where("chosen"):select(rows:columns())
end

---@param view "kernels"|"counters"
---@return fun(name: string?, mangled: string?): boolean
local function kernel_test(view)
  return once("test of " .. view, function()
    return require("stdlib.kernel_names").test(chosen.kernel.text, native.view(view))
  end)
end

---@param rows gpuan.Table
---@return gpuan.Table
local function keep_kernels(rows)
  local kept = rows:where({ "name", "mangled_name" }, kernel_test("kernels"))
  if #kept == 0 and #rows > 0 then
    local near = near_names(chosen.kernel.text, distinct(rows, "base_name"))
    native.fail(("--kernel: no kernel matches '%s'; %s"):format(chosen.kernel.text, near), "no data")
  end
  return kept
end

---As in nsys, an event that ends just as the window starts is within it.
---@param rows gpuan.Table
---@param has table<string, boolean>
---@return gpuan.Table
local function keep_window(rows, has)
  local from, to = filters.window()
  if from and has.side then -- a CPU page fault has no end
    rows = rows:filter("coalesce(end_ns, start_ns) >= :from", { from = from })
  elseif from then
    rows = rows:where(has.end_ns and "end_ns" or "start_ns", ">=", from)
  end
  return to and rows:where("start_ns", "<", to) or rows
end

---@param rows gpuan.Table
---@return table<string, boolean>
local function column_set(rows)
  local has = {}
  for _, column in ipairs(rows:columns()) do
    has[column] = true
  end
  return has
end

---@return gpuan.Steps
local function found_steps()
  return once("found steps", function()
    return import("report/steps/finding").find(chosen.step_range and instances("step-range", chosen.step_range))
  end)
end

---A view before any filter. Steps are looked for only when something reads them.
---@param view string
---@return gpuan.Table
local function whole_view(view)
  return once(view .. ":all", function()
    if view == "steps" then
      return found_steps().view
    elseif view == "dependencies" then
      return import("report/dependencies").build(whole_view)
    end
    local rows = native.view(view)
    return not column_set(rows).step and rows
      or native.defer(rows, "step", function()
        return import("report/steps/members").of_view(view, found_steps())
      end)
  end)
end

---@return string why the capture has no steps
function filters.why_no_steps()
  return found_steps().why_none
end

---With --per-step, a step must be whole within the time filter, and its process among those that count.
---@param steps gpuan.Table
---@return gpuan.Table
local function countable(steps)
  local from, to = filters.window()
  steps = from and steps:where("start_ns", ">=", from) or steps
  steps = to and steps:filter("max(end_ns, coalesce(gpu_end_ns, end_ns)) <= :to", { to = to }) or steps
  if not chosen.pid and not chosen.device then
    return steps
  end
  local work = filters.view("gpu_ops", { "kernel", "stream", "time", "launch", "step" })
  return steps:join(work:group { by = "process", work = { "count" } }, { on = "process" }):where("work")
end

---The steps that --steps or --per-step chooses. Skips the report if there are none.
---@return gpuan.Table
function filters.chosen_steps()
  return once("chosen steps", function()
    local all, option = whole_view("steps"), chosen.steps.option
    if #all == 0 then
      native.fail(("%s: %s"):format(option, filters.why_no_steps()), "no data")
    end
    local kept, described = all:where({ "step", "state" }, chosen.steps.matches), require("stdlib.steps").describe(all)
    kept = chosen.per_step and countable(kept) or kept
    if #kept == 0 then
      native.fail(("%s matches none of %s; see the report step_trace"):format(option, described), "no data")
    end
    native.remark(("%s keeps %d of %s."):format(option, #kept, described), "note")
    if chosen.per_step and #kept:group { by = { "process", "loop" } } > #kept:group { by = "process" } then
      native.remark("--per-step averages steps of different loops; choose one with --steps", "warning")
    end
    return kept
  end)
end

---@return boolean
function filters.is_per_step()
  return chosen.per_step == true
end

---What --per-step divides by. The ranks of a job take each step together.
---@return number
function filters.steps_a_process()
  local steps = filters.chosen_steps()
  return #steps / #steps:group { by = "process" }
end

---@param view string
---@param ignored table<string, boolean>
---@return gpuan.Table
local function apply(view, ignored)
  local rows = whole_view(view)
  local has = column_set(rows)
  local function narrow(kept, explain)
    why_empty[view] = #kept == 0 and #rows > 0 and explain() or why_empty[view]
    rows = kept
  end
  if view == "kernels" and chosen.kernel and not ignored.kernel then
    rows = keep_kernels(rows)
  elseif view == "counters" and chosen.kernel and not ignored.kernel then
    narrow(rows:where("name", kernel_test(view)), function()
      return ("--kernel: no profiled kernel matches '%s'"):format(chosen.kernel.text)
    end)
  end
  for _, column in ipairs { "pid", "device", "stream" } do
    if chosen[column] and has[column] and not ignored[column] then
      local kept = rows:where(column, function(id)
        return chosen[column][id] or id == nil and column == "pid" -- such a row is for every process
      end)
      narrow(kept, function()
        local known = distinct(rows, column)
        local list = table.concat(known, ", ", 1, math.min(#known, 16))
        return ("--%s matches no %s; they have %s"):format(column, view, #known > 0 and column .. " " .. list or "none")
      end)
    end
  end
  local is_launch = is_gpu_work[view] or view == "api_calls" or view == "operators"
  if chosen.launched_in and is_launch and not ignored.launch then
    narrow(keep_launched(rows, view), function()
      return ("--%s matches no %s"):format(chosen.launch_option, view)
    end)
  end
  if chosen.launched_in and view == "allocations" and #rows > 0 and not ignored.launch then
    once("allocations are not launched", function()
      local format = "--%s does not narrow allocations, so all of them count; use --steps or --filter-nvtx"
      native.remark(format:format(chosen.launch_option), "warning")
      return true
    end)
  end
  local is_timed = has.start_ns and view ~= "diagnostics"
  if chosen.steps and is_timed and not ignored.step and (has.step or not ignored.time) then
    narrow(import("report/steps/members").keep(view, rows, filters.chosen_steps()), function()
      return ("%s matches no %s"):format(chosen.steps.option, view)
    end)
  end
  if is_timed and not ignored.time then
    narrow(keep_window(rows, has), function()
      local first = rows:reduce("min", "start_ns")
      if not first then
        return ("the time filter matches no %s; their times are not known"):format(view)
      end
      local last = math.max(rows:reduce("max", "start_ns"), has.end_ns and rows:reduce("max", "end_ns") or first)
      return ("the time filter matches no %s; they lie from %d to %d ns"):format(view, first, last)
    end)
  end
  return rows
end

---@param view string
---@param ignore? "all"|string[]
---@return gpuan.Table
function filters.view(view, ignore)
  filters.has_opened_kernels = filters.has_opened_kernels or view == "kernels" or view == "gpu_ops" or view == "steps"
  if ignore == "all" or not next(chosen) then
    return whole_view(view)
  end
  local ignored = {}
  for _, name in ipairs(ignore --[[@as string[] ]] or {}) do
    ignored[name] = true
  end
  return once(view .. ":" .. table.concat(ignore --[[@as string[] ]] or {}, ","), function()
    if view ~= "gpu_ops" then
      return apply(view, ignored)
    end
    local parts = {}
    for number, kind in ipairs(gpu_kinds) do
      parts[number] = filters.view(kind, ignore)
      why_empty[view] = why_empty[view] or why_empty[kind]
    end
    return native.concat(table.unpack(parts)):select(native.view(view):columns())
  end)
end

---@param view string
---@return string?
function filters.why_empty(view)
  return #filters.view(view) == 0 and why_empty[view] or nil
end

return filters

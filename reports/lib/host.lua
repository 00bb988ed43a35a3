-- What a host thread was doing.
local host = {}

host.THREAD = { "process", "tid" }
host.NOTHING = "(nothing recorded)"

---Where several apply, the first counts: a CUDA call within an MPI call is MPI's time.
local sources = {
  { view = "mpi_calls", activity = "MPI call" },
  { view = "api_calls", activity = "CUDA call" },
  { view = "os_calls", activity = "OS call" },
  { view = "operators", activity = "Operator" },
  { view = "ranges", activity = "Python frame", keeps = "domain is 'Python'" },
  { view = "ranges", activity = "Range", keeps = "domain is not 'Python' and operator_name is null" },
}

local PIECE = { "process", "tid", "start_ns", "end_ns" }

---Cuts the times wherever one of the events starts or ends.
---@param times gpuan.Table with `row`
---@param events gpuan.Table
---@return gpuan.Table pieces with `row`, and `outer_name` from the innermost event around each
local function cut(times, events)
  local both = gpuan.concat { times:select(PIECE):set("layer", "asked"), events:select(PIECE) }
  local pieces = both:sweep({ by = host.THREAD, layer = "layer", layers = { "asked" } }):where("asked", ">", 0)
  return pieces:select(PIECE):store(table.unpack(PIECE))
    :within(times:select { "row", table.unpack(PIECE) }, { on = host.THREAD, prefix = "of_" })
    :select({ row = "of_row", table.unpack(PIECE) })
    :innermost(events:select { "name", table.unpack(PIECE) }, { on = host.THREAD })
end

---Divides times by what their thread was doing. The pieces add up to the times.
---@param times gpuan.Table with `process`, `tid`, `start_ns` and `end_ns`
---@param activities? table<string, boolean> to tell apart; by default, all
---@return gpuan.Table pieces the columns of `times`, with their own times, `activity` and `doing`, which is a name
function host.divide(times, activities)
  times = times:filter("end_ns > start_ns"):number("row")
  local rest, found = times:select({ "row", table.unpack(PIECE) }):store(table.unpack(PIECE)), {}
  for _, source in ipairs(sources) do
    local events = #rest > 0 and (not activities or activities[source.activity])
      and gpuan.view(source.view, { ignore = "all" })
    if events and #events > 0 then
      events = source.keeps and events:filter(source.keeps) or events
      events = events:covered("met", rest, { on = host.THREAD }):where("met", ">", 0)
      if #events > 0 then
        local pieces = cut(rest, events)
        found[#found + 1] = pieces:where("outer_name"):select({ "row", "start_ns", "end_ns", doing = "outer_name" })
          :set("activity", source.activity)
        rest = pieces:where("outer_name", "==", nil):select({ "row", table.unpack(PIECE) }):store(table.unpack(PIECE))
      end
    end
  end
  found[#found + 1] = rest:select({ "row", "start_ns", "end_ns" }):set("activity", "Host"):set("doing", host.NOTHING)
  return gpuan.concat(found):join(times, { on = "row" }):with("duration_ns", "end_ns - start_ns")
end

---Ranges such as "batch 7" are one thing, "batch *", under a pattern that what_if:host takes.
---@param rows gpuan.Table with `activity`
---@param column string of names
---@return gpuan.Table
function host.fold_numbers(rows, column)
  return rows:derive(column, { "activity", column }, function(activity, name)
    return activity == "Range" and name and name:gsub("([ #_])%d+%f[ \0]", "%1*") or name
  end)
end

local own_os_calls

---@return gpuan.Table calls those of os_calls that the program made, and not the driver within a CUDA call
function host.own_os_calls()
  if not own_os_calls then
    own_os_calls = gpuan.view("os_calls", { ignore = "all" })
    if #own_os_calls > 0 then
      own_os_calls = own_os_calls:covered("in_cuda", gpuan.view("api_calls", { ignore = "all" }), { on = host.THREAD })
        :filter("coalesce(in_cuda, 0) = 0")
    end
  end
  return own_os_calls
end

---The calls, operators, frames and ranges with a name that passes the test.
---@param test fun(name: string?): boolean
---@return gpuan.Table events `process`, `tid`, `start_ns` and `end_ns`
function host.named(test)
  local found = {}
  for number, view in ipairs { "mpi_calls", "api_calls", "os_calls", "operators", "ranges" } do
    found[number] = gpuan.view(view, { ignore = "all" }):where("name", test):select(PIECE)
  end
  return gpuan.concat(found)
end

return host

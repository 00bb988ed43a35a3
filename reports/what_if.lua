local changes = require("lib.path.changes")
local critical = require("lib.path.critical")
local host = require("lib.host")
local kernel_names = require("lib.kernel_names")
local prediction = require("lib.path.prediction")
local scope = require("lib.path.scope")
local text = require("lib.text")

---@class AskedChange
---@field name string the argument
---@field value any
---@field speedup number?

---@class Scenario
---@field label string
---@field list PathChange[]
---@field alters_kernels boolean?
---@field has_graph boolean?
---@field predicted integer?
---@field is_cut boolean? the gain is less than the replay's
---@field of_total number? the steps' total time, as a share of the recorded one

local DEFAULT_SPEEDUP, NOTABLE = 2, prediction.NOTABLE
---How far the gain of all steps may be from that of the median one, as a share, before both are given.
local UNEVEN = 0.1
local takes_speedup = { kernel = true, host = true, copies = true, comm = true }

---@param speedup number
---@return string
local function how_fast(speedup)
  return speedup == math.huge and "free" or ("%gx as fast"):format(speedup)
end

---@param number integer a rank, or else a pid
---@return integer process
local function process_of(number)
  local processes = scope.whole("gpu_ops"):group { by = { "process", "rank", "pid" } }
  local found = processes:where(processes:reduce("count", "rank") > 0 and "rank" or "pid", "==", number)
  if #processes < 2 then
    gpuan.skip(":rank needs the captures of several ranks; give them together")
  elseif #found ~= 1 then
    gpuan.skip((":rank=%d names no one process; give its rank, or its pid if the capture has no ranks"):format(number))
  end
  return found:get(1, "process")
end

---@param ops gpuan.Table
---@return table<string, true> roles those of lib.timeline that any of them has
local function roles_of(ops)
  local roles = {}
  for _, kind, name in ops:group({ by = { "kind", "name" } }):each("kind", "name") do
    roles[require("lib.timeline").role_of(kind, name)] = true
  end
  return roles
end

---Each gives the words for a change, and the changes that make it.
---@type table<string, fun(value: any, speedup: number?): string, PathChange, PathChange?>
local makers = {
  kernel = function(pattern, speedup)
    local test = kernel_names.test(pattern, scope.whole("kernels"))
    if #scope.whole("kernels"):where("name", test) + #scope.whole("graphs"):where("name", test) == 0 then
      gpuan.skip(("no kernel matches '%s'; cuda_gpu_kern_sum lists them"):format(pattern))
    end
    speedup = speedup or DEFAULT_SPEEDUP
    return ("Kernel %s %s"):format(pattern, how_fast(speedup)), changes.kernels(test, speedup)
  end,
  host = function(pattern, speedup)
    local events = pattern ~= "*" and host.named(gpuan.name_test(pattern)) or nil
    if events and #events == 0 then
      gpuan.skip(("no range, operator or call matches '%s'; critical_path:by=name lists some"):format(pattern))
    end
    speedup = speedup or DEFAULT_SPEEDUP
    local who = events and "Host in " .. pattern or "Host"
    return ("%s %s"):format(who, how_fast(speedup)), changes.host(events, speedup)
  end,
  copies = function(_, speedup)
    return "Copies " .. how_fast(speedup or math.huge), changes.role("copying", speedup or math.huge)
  end,
  comm = function(_, speedup)
    if #scope.whole("mpi_calls") == 0 and not roles_of(changes.recorded().work).communicating then
      gpuan.skip("the capture has no communication kernel or MPI call; kernel_categories:kernels shows each class")
    end
    speedup = speedup or math.huge
    return "Communication " .. how_fast(speedup), changes.role("communicating", speedup),
      changes.host(scope.whole("mpi_calls"), speedup)
  end,
  graph = function()
    return (#scope.whole("steps") > 0 and "Each step" or "The whole run") .. " as a CUDA graph", changes.graph
  end,
  ["no-sync"] = function()
    return "No synchronizing calls", changes.no_sync
  end,
  rank = function(number)
    return ("Rank %d as fast as the others"):format(number), changes.rank(process_of(number))
  end,
}

---@param asked AskedChange[]
---@return Scenario
local function combined(asked)
  local labels, list, alters_kernels, has_graph = {}, {}, false, false
  for number, change in ipairs(asked) do
    local label, first, second = makers[change.name](change.value, change.speedup)
    labels[number] = label
    list[#list + 1] = first
    list[#list + 1] = second
    alters_kernels = alters_kernels or change.name == "kernel" or change.name == "rank"
    has_graph = has_graph or change.name == "graph"
  end
  return { label = table.concat(labels, "; "), list = list, alters_kernels = alters_kernels, has_graph = has_graph }
end

---A speed-up belongs to the changes before it that have none yet; one that comes first, to those after it.
---@param given gpuan.GivenArgument[]
---@return AskedChange[] asked
---@return number? leading
local function read_changes(given)
  local asked, waiting, leading, is_unused = {}, {}, nil, false
  for _, argument in ipairs(given) do
    if argument.name == "speedup" then
      leading, is_unused = #waiting == 0 and argument.value or leading, #waiting == 0
      for _, change in ipairs(waiting) do
        change.speedup = argument.value
      end
      waiting = {}
    elseif makers[argument.name] and argument.value ~= false then
      asked[#asked + 1] = { name = argument.name, value = argument.value, speedup = leading }
      waiting[#waiting + 1] = takes_speedup[argument.name] and asked[#asked] or nil
      is_unused = is_unused and #waiting == 0
    end
  end
  if is_unused and #asked > 0 then
    gpuan.skip((":speedup=%g belongs to no change; put it after :kernel, :host, :copies or :comm"):format(leading))
  end
  return asked, leading
end

---The changes that the capture gives a hold to.
---@param part PathScope
---@param pieces gpuan.Table
---@param top integer
---@param speedup number
---@return Scenario[]
local function standard(part, pieces, top, speedup)
  local scenarios, roles = {}, roles_of(part.ops)
  local function offer(applies, name, value, own_speedup)
    scenarios[#scenarios + 1] = applies and combined { { name = name, value = value, speedup = own_speedup } } or nil
  end
  local model, straggler = changes.recorded(), prediction.straggler(part)
  offer(#part.steps > 0 and #model.host > 0, "graph")
  offer(#model.syncs > 0, "no-sync")
  offer(#model.host > 0, "host", "*", speedup)
  offer(roles.copying, "copies")
  offer(roles.communicating or #scope.whole("mpi_calls") > 0, "comm")
  if straggler then
    local label = straggler.label:gsub("^%l", string.upper) .. " as fast as the others"
    scenarios[#scenarios + 1] = { label = label, alters_kernels = true, list = { changes.rank(straggler.process) } }
  end
  local kernels = prediction.top_kernels(part, pieces, top)
  for _, name, short in kernel_names.with_short(kernels):each("name", "short") do
    local change = changes.kernels(function(other)
      return other == name
    end, speedup)
    local label = ("Kernel %s %s"):format(short, how_fast(speedup))
    scenarios[#scenarios + 1] = { label = label, alters_kernels = true, list = { change } }
  end
  return scenarios
end

---Finds the gains that lean on kernels overlapping for free. One that was asked for stands, with a warning. In a
---ranking it would come first on no evidence, so there it is cut to what holds without more overlap.
---@param scenarios Scenario[]
---@param part PathScope
---@param recorded integer
---@param is_ranking boolean
local function doubt_overlap(scenarios, part, recorded, is_ranking)
  local check_overlap = prediction.overlap_check(part, recorded)
  for _, scenario in ipairs(prediction.has_streams(part) and scenarios or {}) do
    local room = not scenario.alters_kernels and check_overlap(recorded - scenario.predicted)
    if room and is_ranking then
      scenario.predicted, scenario.of_total, scenario.is_cut = recorded - room, nil, true
      scenario.label = scenario.label .. prediction.WITHOUT_OVERLAP
    elseif room then
      gpuan.warn(("'%s' gains more than %s only if kernels overlap more than they did, without slowing each other")
        :format(scenario.label, text.duration(room)))
    end
  end
end

---Says where a prediction leans on guessed edges.
---@param scenarios Scenario[]
---@param part PathScope
---@param predictor Predictor
local function tell_doubts(scenarios, part, predictor)
  local best, margin, guesses = scenarios[1], NOTABLE * predictor.recorded, prediction.guesses(part)
  for _, scenario in ipairs(scenarios) do
    best = scenario.predicted < best.predicted and scenario or best
  end
  if guesses and best and #best.list > 0 then
    gpuan.note(guesses)
  end
  local is_replayed = best and #best.list > 0 and not best.is_cut
  if is_replayed and #changes.recorded().rest:filter("inferred and type in ('event', 'graph')") > 0 then
    local least = predictor.predict { changes.without_guesses, table.unpack(best.list) }
    if best.predicted - least > margin then
      gpuan.note(("'%s' rests on waits between streams that are inferred from timing; without them it gives %s.")
        :format(best.label, text.duration(least)))
    end
  end
end

---Says where a gain is not what it seems: that of one step among uneven ones, or of a graph that swallows real work.
---@param scenario Scenario
---@param recorded integer
---@param part PathScope
---@param path CriticalPath
local function tell_limits(scenario, recorded, part, path)
  local of_median = scenario.predicted / math.max(recorded, 1)
  if scenario.of_total and of_median < 1 + NOTABLE and math.abs(scenario.of_total - of_median) > UNEVEN then
    gpuan.note(("The steps are uneven: '%s' saves %.0f%% of their total time.")
      :format(scenario.label, 100 * (1 - scenario.of_total)))
  end
  local caveat = scenario.has_graph and of_median < 1 - NOTABLE and prediction.graph_caveat(path, part)
  if caveat then
    gpuan.note(caveat)
  end
end

return report {
  title = "What If",
  help = [[
    Predicts the median steady step, or the span where there are no steps, by replaying the capture's
    dependencies with changes. Changes combine, and a speedup belongs to the change before it, as in
    what_if:kernel=gemm:speedup=2:no-sync. With none, it ranks the standard ones and the top kernels.]],
  needs = { "gpu_ops" },
  args = {
    kernel = { "text", help = "Speed up the kernels that match, as for --kernel; twice, without :speedup" },
    host = { "text", help = "Speed up the host in the ranges, operators or calls that match; * for all" },
    copies = { "flag", help = "Speed up copies and memsets; without :speedup, they are free" },
    comm = { "flag", help = "Speed up communication kernels and MPI calls; without :speedup, they are free" },
    speedup = { "number", min = 0.001, help = "How many times as fast" },
    graph = { "flag", help = "Launch each step as a CUDA graph" },
    ["no-sync"] = { "flag", help = "The host never waits for the GPU" },
    rank = { "count", help = "Make this rank as fast as the others; a pid, where the capture has no ranks" },
    unchanged = { "flag", help = "Replay with no change, which gives back the recording" },
    span = { "flag", help = "Predict the span even where there are steps" },
    top = { "count", default = 5, max = 100, help = "Kernels to rank" },
  },
  columns = {
    { "Recorded", "ns", from = "recorded", role = "figure", family = "time" },
    { "Predicted", "ns", from = "predicted", role = "figure", family = "time" },
    { "Speed-up", "number", from = "speedup", digits = 3, better = "higher" },
    { "Saving", "percent", from = "saving", role = "figure" },
    { "Change", "text", from = "label" },
  },
  chart = { "bars", label = "Change", value = "Predicted" },
  run = function(args, given)
    local asked, speedup = read_changes(given)
    local scenarios = #asked > 0 and { combined(asked) } or args.unchanged and { { label = "None", list = {} } }
    local all = scope.filtered()
    local part = not args.span and scope.steady(all) or all
    local path = critical.find(part)
    local pieces, predictor = critical.pieces(path, part), prediction.of(part)
    local is_ranking = not scenarios
    scenarios = scenarios or standard(part, pieces, args.top, speedup or DEFAULT_SPEEDUP)
    for _, scenario in ipairs(scenarios) do
      scenario.predicted, scenario.of_total = predictor.predict(scenario.list)
    end
    doubt_overlap(scenarios, part, predictor.recorded, is_ranking)
    local origin = #part.steps > 0 and " The capture has " .. require("lib.steps").describe(scope.whole("steps")) .. "."
    gpuan.note(("Times are for %s.%s"):format(predictor.subject, origin or ""))
    local other = #part.steps > 0 and scope.steady(all, 2)
    if other then
      gpuan.note(("This is the longest loop; --steps %s predicts the next."):format(scope.step_numbers(other)))
    end
    local work = changes.recorded().work
    if #all.ops < #work and #scope.within(all, work) > #all.ops then
      gpuan.note("Filters choose only the time that is measured: changes also apply to the work that they leave out.")
    end
    gpuan.note(prediction.ASSUMPTION)
    critical.tell(critical.trust(path, part, pieces))
    tell_doubts(scenarios, part, predictor)
    for _, scenario in ipairs(scenarios) do
      tell_limits(scenario, predictor.recorded, part, path)
    end
    return gpuan.table(scenarios, { "label", "predicted" }):set("recorded", predictor.recorded)
      :with("speedup", "recorded / predicted"):with("saving", "100 * (recorded - predicted) / recorded")
      :sort("predicted")
  end,
}

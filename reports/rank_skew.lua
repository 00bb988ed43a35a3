local counting = require("lib.skew.counting")
local matching = require("lib.skew.matching")
local parts_of = require("lib.skew.parts")
local text = require("lib.text")

---Of the other ranks' time from their first collective to their last. Less waiting is ordinary jitter.
local LEAST_STRAGGLING_PERCENT = 1

local rank_columns = {
  { "Rank", "text", from = "name", role = "key", help = "Its number where known; else its source and pid" },
  { "Collectives", "count", from = "collectives", role = "count", help = "Those in which it was matched" },
  { "Times Last", "count", from = "times_last", role = "sum", help = "Those at which it arrived last" },
  { "Last", "percent", from = "last_share", role = "figure", help = "Of its collectives" },
  { "Avg Late", "ns", from = "late", role = "mean", help = "How long after the first rank it arrived" },
  { "Max Late", "ns", from = "latest", role = "max" },
  { "Wait Caused", "ns", from = "caused", role = "sum", help = "The other ranks' waits, added up, where it was last" },
  { "Own Wait", "ns", from = "wait", role = "sum", help = "From its arrival to that of the last rank" },
  { "Own Wait", "percent", from = "wait_share", role = "figure", help = "Of its time in these collectives" },
}

local collective_columns = {
  { "Collective", "int", from = "collective", role = "id", help = "In order of time, from 1" },
  { "Operation", "text", from = "label", role = "key" },
  { "Start", "timestamp", from = "start_ns", role = "id", help = "Of the last rank's part, on its own clock" },
  { "Ranks", "count", from = "ranks", role = "figure", help = "Those that took part" },
  { "Last Rank", "text", from = "name", role = "id", help = "Empty if all arrived at once" },
  { "Spread", "ns", from = "spread", role = "figure", help = "From the first arrival to the last" },
  { "Total Wait", "ns", from = "wait", role = "sum", help = "Of all its ranks" },
  { "Shortest", "ns", from = "shortest", role = "min", help = "The shortest part: the transfer, with little waiting" },
}

---@param parts gpuan.Table matched
---@param by_starts boolean
---@return gpuan.Table parts with `late` and `wait`
---@return gpuan.Table collectives with `last_member`, which is NULL if all arrived at once
local function measure(parts, by_starts)
  parts = parts:with("arrival", by_starts and "start_ns" or "-duration_ns")
  local arrivals = parts:group { by = "collective", first = { "min", "arrival" }, last = { "max", "arrival" } }
  parts = parts:join(arrivals, { on = "collective" })
  parts = parts:with("late", "arrival - first"):with("wait", "min(last - arrival, duration_ns)")
  local last = parts:filter("arrival is last")
  local collectives = parts:group {
    by = "collective",
    ranks = { "count" },
    spread = { "max", "late" },
    wait = { "sum", "wait" },
    shortest = { "min", "duration_ns" },
  }
  collectives = collectives:join(last:select { "collective", "member", "label", "start_ns" }, { on = "collective" })
  return parts, collectives:with("last_member", "if(spread > 0, member)")
end

---@param parts gpuan.Table
---@param collectives gpuan.Table
---@param members gpuan.Table
---@return gpuan.Table
local function by_rank(parts, collectives, members)
  local own = parts:with("part_end", "start_ns + duration_ns"):group {
    by = "member",
    collectives = { "count" },
    late = { "avg", "late" },
    latest = { "max", "late" },
    wait = { "sum", "wait" },
    time = { "sum", "duration_ns" },
    first_start = { "min", "start_ns" },
    last_end = { "max", "part_end" },
  }
  local blame = collectives:group { by = "last_member", times_last = { "count" }, caused = { "sum", "wait" } }
  own = own:join(blame, { on = { member = "last_member" } })
  own = own:compute("times_last", "times_last", "or", 0):compute("caused", "caused", "or", 0)
  return members:join(own, { on = "member" }):compute("collectives", "collectives", "or", 0)
    :percent("last_share", "times_last", "collectives"):percent("wait_share", "wait", "time"):sort("-caused", "member")
end

---The rank that all others wait for may be one whose capture is not here.
---@param members gpuan.Table
local function warn_of_missing_ranks(members)
  local given = members:reduce("distinct", "process")
  local stated = math.tointeger(require("lib.doctor.evidence").number("job.ranks")) or 0
  local least = (members:reduce("max", "rank") or 0) + 1
  if math.max(stated, least) > given then
    local total = stated >= least and tostring(stated) or "at least " .. least
    local format = "these are %d of %s ranks: only they are compared, and the true straggler may be among the rest"
    gpuan.warn(format:format(given, total))
  end
end

---@param ranks gpuan.Table the worst first
local function name_straggler(ranks)
  local worst, waited = ranks:limit(1):rows()[1], ranks:reduce("sum", "wait")
  local who = (worst.rank and "rank " or "") .. worst.name
  local cost = ("last at %d of its %s, and kept the others waiting for %s in all"):format(
    worst.times_last, text.count(worst.collectives, "collective"), text.duration(worst.caused))
  local others = ranks:where("member", "~=", worst.member):with("span", "last_end - first_start")
  local share = 100 * waited / ranks:reduce("sum", "time")
  if waited == 0 then
    gpuan.note("No rank waited for another.")
    return
  elseif worst.caused < (others:reduce("sum", "span") or 0) / 100 * LEAST_STRAGGLING_PERCENT then
    gpuan.note(("There is no straggler: no rank kept the others waiting for %d%% of their run."):format(
      LEAST_STRAGGLING_PERCENT))
    gpuan.note(("Waiting is %.1f%% of the ranks' time in these collectives."):format(share))
    return
  elseif worst.caused >= 2 * (ranks:get(2, "caused") or 0) then
    gpuan.note(("The straggler is %s: it was %s."):format(who, cost))
  else
    gpuan.note(("No one rank is the straggler. The worst, %s, was %s."):format(who, cost))
  end
  gpuan.note(("Waiting is %.1f%% of the ranks' time in these collectives, and that rank caused %.1f%% of it."):format(
    share, 100 * worst.caused / waited))
end

---@param match SkewMatch
---@param by_starts boolean
local function explain_method(match, by_starts)
  gpuan.note(by_starts and "Arrivals are start times, on one clock."
    or "Arrivals come from durations, which need no common clock: a collective ends on all its ranks at once.")
  if match.is_counted then
    gpuan.note("The calls were matched by their order on each communicator.")
  end
  if #match.offsets > 0 then
    local most = match.offsets:with("size", "abs(offset)"):reduce("max", "size")
    local format = "To match collectives, the clock of %s was moved, by up to %s."
    gpuan.note(format:format(text.count(#match.offsets, "rank"), text.duration(most)))
  end
  if #match.parts:where("label", "==", parts_of.SEND_RECV) > 0 then
    gpuan.note("SendRecv kernels that all ranks finish together were taken for all-to-all exchanges.")
  end
end

---@param match SkewMatch
---@param ranks gpuan.Table
local function explain_doubts(match, ranks)
  local found, unsure = ranks:reduce("sum", "parts"), #match.offsets:where("sure", "==", nil)
  local left_out = ("%d of the ranks' %d calls or kernels matched no whole collective, and are left out"):format(
    found - #match.parts, found)
  local poor = ranks:percent("matched", "collectives", "parts"):where("matched", "<=", 50)
  if #poor > 0 and not match.is_counted then
    local format = "matching is unreliable: %s; on %s, that is half or more."
      .. " Give all ranks of one run, or raise :tolerance"
    gpuan.warn(format:format(left_out, text.count(#poor, "rank")))
  elseif #match.parts < found then
    gpuan.note(left_out .. ".")
  end
  if unsure > 0 then
    local format = "matching is unreliable: the collectives of %s are too few or too regular to align clocks by, and"
      .. " may be paired with those of another step. Record more steps"
    gpuan.warn(format:format(text.count(unsure, "rank")))
  end
end

return report {
  title = "Rank Skew at Collectives",
  help = [[
    Which rank arrives late at collectives, and how long the others wait for it. Give the captures of
    all ranks together. A collective is the communication kernels, or the MPI calls, of one operation
    that end together on several ranks.]],
  args = {
    by = { "text", default = "rank", choices = { "rank", "collective" }, help = "What a row is" },
    kind = { "text", default = "auto", choices = { "auto", "kernels", "mpi" }, help = "auto prefers kernels" },
    method = { "text", default = "auto", choices = { "auto", "starts", "durations" },
      help = "What arrivals come from; auto takes starts if the ranks share a clock" },
    sendrecv = { "text", default = "auto", choices = { "auto", "true", "false" },
      help = "Count SendRecv kernels that all ranks finish together; auto does if there is nothing else" },
    tolerance = { "count", default = 100, min = 1, max = 100000000,
      help = "Microseconds by which the ends of a short collective may differ" },
  },
  columns = function(args)
    return args.by == "collective" and collective_columns or rank_columns
  end,
  chart = function(args)
    return args.by == "collective" and { "bars", label = { "Collective", "Operation" }, value = "Total Wait" }
      or { "bars", label = "Rank", value = "Wait Caused" }
  end,
  run = function(args)
    local all, members, is_mpi = parts_of.find(args.kind, ({ ["true"] = true, ["false"] = false })[args.sendrecv])
    warn_of_missing_ranks(members)
    local match = is_mpi and counting.run(all, members) or matching.run(all, members, args.tolerance * 1000)
    if #match.parts == 0 then
      gpuan.skip("no collective ends together on the ranks; give the captures of one run, or raise :tolerance")
    end
    local by_starts = args.method == "starts" or args.method == "auto" and match.shares_clock
    local parts, collectives = measure(match.parts, by_starts)
    local ranks = by_rank(parts, collectives, members)
    name_straggler(ranks)
    explain_method(match, by_starts)
    explain_doubts(match, ranks)
    if args.by == "collective" then
      local names = members:select { last_member = "member", "name" }
      return collectives:join(names, { on = "last_member" }):sort("collective")
    end
    return ranks
  end,
}

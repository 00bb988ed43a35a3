-- Says in words what a comparison found, and whether it passes the gate.
local native, import = ...

---@type gpuan.ComparisonOptions
local options = import("compare/options").chosen
local text = require("stdlib.text")

local verdict = {}

local MOST_NAMED = 5

---@param fraction number
---@return string
local function signed(fraction)
  return ("%+.1f%%"):format(100 * fraction)
end

---@param value number
---@param column gpuan.CheckedColumn
---@return string
local function amount_of(value, column)
  return column.type == "ns" and text.duration(value)
    or column.type == "bytes" and text.bytes(value)
    or ("%.6g"):format(value)
end

---@param row gpuan.Row
---@param columns gpuan.CheckedColumns
---@return string
local function name_of(row, columns)
  local parts = {}
  for _, column in ipairs(columns) do
    local value = column.role == "key" and row[column.from]
    parts[#parts + 1] = value and (column.type == "text" and native.short_name(value) or column.name .. " " .. value)
      or nil
  end
  return #parts > 0 and (table.concat(parts, ", "):gsub("\n", " ")) or "the row"
end

---@param amount gpuan.Work
---@param measure gpuan.Measure
---@return string? why the totals are not comparable
local function describe_work(amount, measure)
  if amount.kind == "unlike" then
    return "the captures are not comparable: they hold different mixes of work"
  elseif amount.kind == "unscaled" then
    local format = "the captures are not comparable: they hold different amounts of work, and %s is no total or mean"
    return format:format(measure.value.name)
  elseif amount.kind == "scaled" then
    local format = "the totals are not comparable: the new side holds %.1f%% %s work, going by its %s"
    return format:format(
      100 * math.abs(amount.scale - 1),
      amount.scale > 1 and "more" or "less",
      measure.count and measure.count.name or "kernels"
    )
  end
end

---@param whole gpuan.Change
---@param amount gpuan.Work
---@param value gpuan.CheckedColumn
local function summarize(whole, amount, value)
  local format = "%s%s went from %s to %s"
  local summary = format:format(
    value.role == "mean" and ("The total behind %s"):format(value.name) or value.name,
    options.per and " per " .. options.per or "",
    amount_of(whole.base, value),
    amount_of(whole.new, value)
  )
  if whole.change and amount.kind ~= "unlike" then
    local noise = whole.change ~= 0 and not whole.is_real and ", which is within noise" or ""
    summary = ("%s: %s%s%s"):format(
      summary,
      signed(whole.change),
      amount.kind == "scaled" and " for the same work" or "",
      noise
    )
  end
  native.remark(summary .. ".", "note")
end

---A figure that both sides have, and that was 0, has changed without bound.
---@param rows gpuan.Table
---@param worse integer 1 if more is worse, else -1
---@return gpuan.Table real
---@return integer within_noise
local function rows_past_limit(rows, worse)
  local least = {
    base = options.major_share * rows:reduce("sum", "weight1"),
    new = options.major_share * rows:reduce("sum", "weight2"),
  }
  local past = rows:filter("weight1 >= :base or weight2 >= :new", least)
    :filter("status not in ('removed', 'not comparable')")
    :filter("change * :worse > :limit or change is null and known1 > 0 and effect * :worse > 0",
      { worse = worse, limit = options.limit })
  local real = past:where("status", "~=", "noise")
  return real, #past - #real
end

---@param step gpuan.Change
local function summarize_step(step)
  local noise = step.change ~= 0 and not step.is_real and ", which is within noise" or ""
  local times = ("from %s to %s"):format(text.duration(step.base), text.duration(step.new))
  native.remark(("Mean step time went %s: %s%s."):format(times, signed(step.change), noise), "note")
end

---The gate judges a step's time, unless it was asked about one figure or part of the work. A span also holds
---start-up, so it only gets a warning.
---@param elapsed gpuan.Change?
---@param amount gpuan.Work
---@param passes_so_far boolean
---@return string? fault
local function judge_elapsed(elapsed, amount, passes_so_far)
  local asks_about_part = options.metric or import("report/filters").selects_part_of_work()
  if not elapsed or elapsed.change <= options.limit or asks_about_part then
    return nil
  end
  local change = signed(elapsed.change)
  if options.per and elapsed.is_real then
    return "step time, " .. change
  elseif options.per then
    native.remark(("step time changed by %s, but within noise; more runs would tell"):format(change), "warning")
  elseif passes_so_far and elapsed.is_real and amount.kind == "same" then
    local format = "the time from the first kernel to the last changed by %s, which the gate does not judge; "
      .. "add --per RANGE to judge the time of a step"
    native.remark(format:format(change), "warning")
  end
  return nil
end

---@param all gpuan.Pairs judged, largest effect first
---@param amount gpuan.Work
---@param measure gpuan.Measure
---@param columns gpuan.CheckedColumns the report's
---@param elapsed gpuan.Change? of a step's time with --per, and else of the span
function verdict.give(all, amount, measure, columns, elapsed)
  local value, whole = measure.value, import("compare/changes").whole(all, measure)
  local adds_up = measure.adds_up
  local mismatch = describe_work(amount, measure)
  if mismatch and amount.kind == "unscaled" then
    native.remark(mismatch .. "; compare a summary such as cuda_gpu_kern_sum", "warning")
  elseif mismatch then
    local method = measure.count and "rows are compared per launch" or "Effect allows for that"
    native.remark(("%s; %s, or use --per RANGE to compare per step"):format(mismatch, method), "warning")
  end
  if adds_up then
    summarize(whole, amount, value)
  end
  if options.per and elapsed then
    summarize_step(elapsed)
  end
  if not options.limit then
    return
  end
  local worse, faults = import("compare/options").is_more_better(value) and -1 or 1, {}
  if
    adds_up
    and amount.kind ~= "unlike"
    and whole.is_real
    and (whole.change or whole.new > 0 and math.huge or 0) * worse > options.limit
  then
    faults[1] = ("%s as a whole, %s"):format(value.name, whole.change and signed(whole.change) or "from nothing")
  end
  local rows, within_noise = rows_past_limit(all.rows, worse)
  for _, row in ipairs(rows:limit(MOST_NAMED):rows()) do
    faults[#faults + 1] = ("%s, %s"):format(name_of(row, columns), row.change and signed(row.change) or "from nothing")
  end
  faults[#faults + 1] = #rows > MOST_NAMED and text.count(#rows - MOST_NAMED, "more row") or nil
  faults[#faults + 1] = judge_elapsed(elapsed, amount, #faults == 0)
  local limit = ("%g%%"):format(100 * options.limit)
  if within_noise > 0 then
    native.remark(
      ("%s went past %s, but within noise; more runs would tell"):format(text.count(within_noise, "major row"), limit),
      "warning"
    )
  end
  for _, fault in ipairs(faults) do
    native.remark(("the gate of %s fails: %s"):format(limit, fault), "verdict")
  end
  if mismatch and not (amount.kind == "scaled" and options.per_launch) then
    local remedy = ({ scaled = "add --per RANGE or --per-launch", unlike = "add --per RANGE" })[amount.kind]
      or "choose another report"
    native.remark(("the gate cannot pass captures that are not comparable; %s"):format(remedy), "verdict")
  elseif #faults == 0 then
    native.remark(("The gate of %s passes."):format(limit), "note")
  end
end

return verdict

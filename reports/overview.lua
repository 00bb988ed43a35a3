local copies = require("lib.copies")
local diagnosis = require("lib.path.diagnosis")
local idle = require("lib.idle")
local text = require("lib.text")
local timeline = require("lib.timeline")

local parts = {
  { "compute", "Compute" },
  { "comm", "Exposed communication" },
  { "copy", "Exposed copies" },
  { "idle", "Idle" },
}

---@param breakdown gpuan.Table
---@return gpuan.Row whole
---@return gpuan.Table rows
local function time_section(breakdown)
  local whole = timeline.summed(breakdown)
  local span_label = #breakdown > 1 and ("Span, summed over %d GPUs"):format(#breakdown) or "Span"
  local rows = { { item = span_label, time = whole.span } }
  for _, part in ipairs(parts) do
    rows[#rows + 1] = (part[1] ~= "comm" or whole.all_comm > 0) and { item = part[2], time = whole[part[1]] } or nil
  end
  return whole, gpuan.table(rows):set("section", "GPU")
end

---@param top integer
---@return gpuan.Table
local function kernel_section(top)
  local kernels = gpuan.view("kernels"):group { by = "name", count = { "count" }, time = { "sum", "duration_ns" } }
  return require("lib.kernel_names").with_short(kernels:sort("-time", "name"):limit(top))
    :set("section", "Kernel"):with("item", "short")
end

---@param groups gpuan.Table
---@return gpuan.Table
local function copy_section(groups)
  local rows = groups:sort("-time", "direction", "memory"):limit(3)
  return rows:set("section", "Copy"):derive("item", { "direction", "memory", "rate" }, function(direction, memory, rate)
    local kind = memory and memory ~= "Device" and ", " .. memory:lower() or ""
    return (direction or "Unknown") .. kind .. (rate and (", %s/s"):format(text.bytes(rate)) or "")
  end)
end

---@return gpuan.Table findings the largest first, and then what limits the figures
local function find()
  local limits = {
    { code = "whole_graphs", text = require("lib.gpu").hidden_by_graphs() },
    { code = "clock_skew", text = idle.skew(gpuan.view("gpu_ops")) },
  }
  local findings = gpuan.table(diagnosis.findings(), diagnosis.FIELDS)
  return gpuan.concat { findings, gpuan.table(limits, { "code", "text" }):where("text") }
end

local figure_columns = {
  { "Section", "text", from = "section" },
  { "Time", "ns", from = "time", unit = "ms", digits = 3 },
  { "Span", "percent", from = "share", role = "figure", help = "Work that overlaps can add up to over 100" },
  { "Count", "count", from = "count", role = "figure" },
  { "Item", "text", from = "item" },
}

local finding_columns = {
  { "Code", "text", from = "code", help = "Stable, for scripts" },
  { "Cost", "ns", from = "cost", role = "figure", help = "Findings can share time, so costs do not add up" },
  { "Span", "percent", from = "share", role = "figure" },
  { "Finding", "text", from = "text", role = "id" },
  { "Saving", "ns", from = "saving", role = "figure", help = "Predicted, of the median steady step or else the span" },
  { "Gain", "percent", from = "gain", role = "figure", help = "The saving, of that step or span" },
  { "Evidence", "text", from = "evidence", role = "id" },
  { "Remedy", "text", from = "remedy", role = "id" },
  { "Command", "text", from = "command", role = "id", help = "The report that shows more" },
  { "Steps", "text", from = "steps", role = "id", help = "The first and the last that it is about" },
  { "Start", "timestamp", from = "start_ns", role = "id", help = "Of its longest instance" },
  { "Duration", "ns", from = "duration_ns", role = "figure", help = "Of that instance" },
}

return report {
  title = "Overview",
  help = [[
    One screen: where the GPUs' time went, the top kernels and copies, and findings on the steady state,
    each with its evidence, a remedy and the predicted saving.]],
  needs = { "gpu_ops" },
  args = {
    top = { "count", default = 5, help = "Kernels to list" },
    findings = { "flag", help = "Give the findings as rows, in place of the figures" },
    figures = { "flag", help = "Give the figures alone, which is quicker" },
  },
  columns = function(args)
    return args.findings and finding_columns or figure_columns
  end,
  run = function(args)
    local whole, times = time_section(timeline.breakdown())
    local groups = copies.totals(copies.view(), { "direction", "memory" })
    if args.findings then
      return find():with("share", "100 * cost / coalesce(span, :summed)", { summed = whole.span })
    end
    if not args.figures then
      for _, finding in find():each("text") do
        gpuan.note(finding)
      end
    end
    return gpuan.concat({ times, kernel_section(args.top), copy_section(groups) }):percent("share", "time", whole.span)
  end,
}

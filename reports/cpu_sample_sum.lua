local samples = require("lib.samples")
local summary = require("lib.summary")
local text = require("lib.text")

local NO_RANGE = "(no range)"
local thread = { "process", "tid" }

---@type table<string, gpuan.Column[]>
local labels = {
  ["function"] = { { "Function", "text", from = "function" } },
  module = { { "Module", "text", from = "module" } },
  thread = {
    { "PID", "int", from = "pid" }, { "TID", "int", from = "tid" }, { "Thread", "text", from = "thread_name" },
  },
  range = { { "Range", "text", from = "range" } },
}

---@param args table<string, any>
---@return { columns: gpuan.Column[], keys: string[], has: table<string, boolean>, nests: boolean }
local function grouping(args)
  local columns, keys, has = {}, {}, {}
  for _, choice in ipairs(args.by) do
    for _, name in ipairs { choice, choice == "function" and "module" or nil } do
      columns, has[name] = summary.chain(columns, has[name] and {} or labels[name]), true
    end
  end
  for number, column in ipairs(columns) do
    keys[number] = column.from
  end
  keys[#keys + 1] = has.thread and "process" or nil
  return { columns = columns, keys = keys, has = has, nests = not has.thread and not (has.module and has.range) }
end

---Adds `total`. A sample counts once for a key, also where a function calls itself.
---@param groups gpuan.Table
---@param rows gpuan.Table
---@param keys string[]
---@return gpuan.Table
local function with_callers_totals(groups, rows, keys)
  local stacked = samples.with_callers(rows)
  if #stacked == 0 then
    gpuan.note("The samples have no call stacks, so there are no totals; record with -b dwarf.")
    return groups:with("total", "if(self < 0, self)")
  elseif #stacked < #rows then
    gpuan.note(("Only %d of %s have call stacks, so the callers' share of the totals is estimated from those."):format(
      #stacked, text.count(#rows, "sample")))
  end
  local beneath = samples.frames():join(stacked:group { by = "stack", own = { "count" } }, { on = { id = "stack" } })
    :roll_up { beneath = { "sum", "own" } }:filter("beneath > 0")
    :ancestor { same = keys }:with("beneath", "if(ancestor_id is null, beneath, 0) - coalesce(own, 0)")
    :select { "beneath", table.unpack(keys) }
  local sums = { by = keys, self = { "sum", "self" }, time = { "sum", "time" }, beneath = { "sum", "beneath" } }
  return gpuan.concat({ groups, beneath }):group(sums):with("self", "coalesce(self, 0)")
    :with("total", "min(self + round(coalesce(beneath, 0) * :scale), :all)", { scale = #rows / #stacked, all = #rows })
end

---Adds `total`, with rows for the ranges that have samples only in others inside them.
---@param groups gpuan.Table
---@param rows gpuan.Table
---@return gpuan.Table
local function with_range_totals(groups, rows)
  -- The pieces of one label do not overlap, so a sample counts once for it, however many of its ranges are open.
  local pieces = samples.ranges():sweep({ by = { "process", "tid", "label" } }):filter("active > 0")
  local totals = rows:group_within(pieces, { on = thread, total = { "count" } })
    :select { "total", range = "outer_label" }
  local sums = { by = "range", self = { "sum", "self" }, time = { "sum", "time" }, total = { "sum", "total" } }
  return gpuan.concat({ groups, totals }):group(sums):with("self", "coalesce(self, 0)")
    :with("total", "max(coalesce(total, 0), self)")
end

return report {
  title = "CPU Sample Summary",
  help = [[
    Where threads were running when they were sampled. Self counts the innermost function, module or range, and adds
    up to all samples; Total counts what lies inside it too.]],
  needs = { "cpu_samples" },
  args = {
    by = { "list", default = "function", choices = { "function", "module", "thread", "range" },
      help = "What to group by" },
    idle = { "flag", help = "Only the samples of a launching thread while its GPU waited for the launch" },
  },
  columns = function(args)
    local by = grouping(args)
    return summary.chain({
      { "Self", "percent", from = "share" },
      { "Self Samples", "count", from = "self" },
    }, by.nests and {
      { "Total", "percent", from = "total_share", role = "figure" },
      { "Total Samples", "count", from = "total", role = "inclusive" },
    } or {}, {
      { "Self Time", "ns", from = "time", role = "sum", help = "Processor time, if the capture gives the period" },
    }, by.columns)
  end,
  chart = function(args)
    local headers = {}
    for number, column in ipairs(grouping(args).columns) do
      headers[number] = column[1]
    end
    return { "bars", label = headers, value = "Self Samples" }
  end,
  run = function(args)
    local by, rows = grouping(args), samples.chosen(args.idle):with("end_ns", "start_ns + 1")
    if by.has.module then
      local unknown = { unknown = samples.UNKNOWN }
      rows = rows:join(samples.frames(), { on = { stack = "id" } })
        :with("function", 'coalesce("function", :unknown)', unknown)
        :with("module", "coalesce(module, :unknown)", unknown)
    end
    if by.has.range then
      if #samples.ranges() == 0 then
        gpuan.skip(require("lib.no_data").reason("ranges"))
      end
      rows = rows:innermost(samples.ranges(), { on = thread })
        :with("range", "coalesce(outer_label, :none)", { none = NO_RANGE })
    end
    local groups = rows:group { by = by.keys, self = { "count" }, time = { "sum", "period_ns" } }
    if by.nests then
      groups = by.has.range and with_range_totals(groups, rows) or with_callers_totals(groups, rows, by.keys)
    end
    groups = by.nests and groups:percent("total_share", "total", #rows) or groups:set("total", 0)
    local is_timed = #rows:where("period_ns") == #rows
    return groups:with("time", is_timed and "coalesce(time, 0)" or "if(self < 0, self)")
      :percent("share", "self"):sort("-self", "-total", table.unpack(by.keys))
  end,
}

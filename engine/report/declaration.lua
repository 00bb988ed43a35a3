-- Checks what a report declares.
local native, import = ...

local declaration = {}

local scripts = import("lua/scripts")

---@type table<gpuan.Report, gpuan.Place>
local places = {}

---Fails at the line of the running script where `quoted` stands.
---@param quoted string
---@param message string
local function fail_at(quoted, message)
  local place = scripts.here()
  if not place then
    native.fail(message)
  end
  error(scripts.position(place, quoted) .. message, 0)
end

declaration.fail_at = fail_at

---@param what string
---@param name any
---@param known string[]
function declaration.check_among(what, name, known)
  for _, candidate in ipairs(known) do
    if candidate == name then
      return
    end
  end
  fail_at(('"%s"'):format(name), ("unknown %s '%s'%s"):format(what, name, native.hint(tostring(name), known)))
end

---@param name any
function declaration.check_view(name)
  declaration.check_among("view", name, native.view_names())
end

---Fails on a field that `types` does not list, or whose value has another type.
---@param what string
---@param fields table
---@param types table<string|integer, string> Lua types, separated by " or "
function declaration.check_fields(what, fields, types)
  for key, value in pairs(fields) do
    if not types[key] then
      local known = {}
      for name in pairs(types) do
        known[#known + 1] = type(name) == "string" and name or nil
      end
      table.sort(known)
      local hint = native.hint(tostring(key), known)
      fail_at(tostring(key) .. " =", ("%s has an unknown field '%s'%s"):format(what, key, hint))
    elseif not types[key]:find(type(value), 1, true) then
      fail_at(tostring(key) .. " =", ("%s: '%s' must be a %s, not a %s"):format(what, key, types[key], type(value)))
    end
  end
end

---@class gpuan.CheckedColumn
---@field name string
---@field type string
---@field from string
---@field unit? string
---@field digits? integer
---@field help? string
---@field role? gpuan.Role
---@field better? "higher"|"lower"
---@field ordinal? boolean
---@field plot? gpuan.ChartPart its part in the chart
---@field stem? string see time_stem in engine/output/cell.h
---@field digits_are_final? boolean
---@field keeps_significance? boolean see engine/output/cell.h
---@field joins_previous? boolean as there
---@field is_size_bin? boolean as there
---@field weight? gpuan.CheckedColumn for a mean: its count, if that is not the table's
---@field family? string columns of one family get the same automatic unit
---@field figure? gpuan.CheckedColumn the column whose spread across runs this one gives
---@field is_interval? boolean whether that spread is the confidence interval
---@field is_source? boolean whether it is the column that --per-file or compare adds

---@class gpuan.CheckedColumns
---@field [integer] gpuan.CheckedColumn
---@field chart? gpuan.ChartKind
---@field log_x? boolean
---@field value_title? string see struct chart in engine/output/cell.h
---@field title? string in place of the report's

local roles = { "key", "id", "count", "sum", "inclusive", "mean", "median", "min", "max", "stddev", "figure" }
local column_fields = { "string", "string", from = "string", unit = "string", digits = "number", help = "string",
  role = "string", better = "string", ordinal = "boolean", family = "string" }

---@param columns any
---@return gpuan.CheckedColumns
local function check_columns(columns)
  if type(columns) ~= "table" or #columns == 0 then
    native.fail('a report needs columns, as in columns = { { "name", "text" }, { "total", "ns" } }')
  end
  local plain = {}
  for number, column in ipairs(columns) do
    if type(column) ~= "table" or type(column[1]) ~= "string" or type(column[2]) ~= "string" then
      fail_at("columns =", ('column %d must be a name and a type, as in { "total", "ns" }'):format(number))
    end
    declaration.check_fields(("column '%s'"):format(column[1]), column, column_fields)
    declaration.check_among("value of better", column.better or "lower", { "higher", "lower" })
    declaration.check_among("role", column.role or "key", roles)
    plain[number] = {
      name = column[1],
      type = column[2],
      from = column.from or column[1],
      unit = column.unit,
      digits = column.digits,
      help = column.help,
      role = column.role,
      better = column.better,
      ordinal = column.ordinal,
      family = column.family,
    }
    local field, fault = native.column_fault(plain[number])
    if column[2] == "text" and column.role and column.role ~= "key" and column.role ~= "id" then
      field, fault = "role", ("text cannot have the role '%s', only key or id"):format(column.role)
    end
    if fault then
      fail_at(('"%s"'):format(plain[number][field]), ("column '%s': %s"):format(column[1], fault))
    end
  end
  return plain
end

---@param report gpuan.Report
local function check_page(report)
  local page = report.page --[[@as gpuan.Page]]
  declaration.check_fields("page", page, { table = "table", figure = "table" })
  local fields = { order = "number", args = "string", short_names = "boolean" }
  for _, one in ipairs(page.table and type(page.table[1]) == "table" and page.table or { page.table }) do
    declaration.check_fields("page.table", one, fields)
  end
  if not page.figure then
    return
  end
  fields.caption, fields.top = "string", "number"
  declaration.check_fields("page.figure", page.figure, fields)
  if not report.chart then
    fail_at("figure =", "page.figure needs the report to declare a chart")
  elseif (math.tointeger(page.figure.top or 1) or 0) < 1 then
    fail_at("top =", "page.figure: 'top' must be a whole number, 1 or more")
  end
end

---@param report gpuan.Report
---@return gpuan.Report
function declaration.check(report)
  if type(report) ~= "table" then
    native.fail("report takes a table, as in return report { title = ..., columns = ..., run = ... }")
  end
  declaration.check_fields("the report", report, {
    title = "string",
    help = "string",
    needs = "table",
    args = "table",
    columns = "table or function",
    chart = "table or function",
    page = "table",
    explains_losses = "boolean",
    run = "function",
    sql = "string",
  })
  if (report.run == nil) == (report.sql == nil) then
    native.fail("a report needs either sql or a run function")
  end
  for _, view in ipairs(report.needs or {}) do
    declaration.check_view(view)
  end
  if type(report.columns) ~= "function" then
    check_columns(report.columns)
  end
  if report.page then
    check_page(report)
  end
  import("report/arguments").check(report.args or {})
  places[report] = scripts.here()
  return report
end

---@param report gpuan.Report
---@param args table<string, any>
---@return gpuan.CheckedColumns
function declaration.columns_of(report, args)
  local columns = report.columns
  native.blame(scripts.position(places[report], "columns ="))
  local checked = check_columns(type(columns) == "function" and columns(args) or columns)
  if report.chart then
    native.blame(scripts.position(places[report], "chart ="))
    import("report/chart").mark(checked, report.chart, args)
  end
  return checked
end

---@param value any
---@return gpuan.Place? place where it was declared; nil if it is no report
function declaration.place_of(value)
  return places[value]
end

return declaration

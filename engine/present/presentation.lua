-- Applies the table options to a report's rows, in the order: names, sort, columns, spread, top, units, digits.
local native, import = ...

local roles = import("present/roles")

local presentation = {}

---@type gpuan.Shape
local shape = {}

---@param columns gpuan.CheckedColumns
---@param option string
---@param wanted string
---@return gpuan.CheckedColumn
local function find(columns, option, wanted)
  local column, fault = import("report/headers").find(columns, wanted)
  return column or native.fail(("--%s: %s"):format(option, fault), "usage")
end

---A column that is declared as text may hold numbers.
---@param rows gpuan.Table
---@param name string
---@return boolean
local function is_text(rows, name)
  return type(rows:where(name):get(1, name)) == "string"
end

---Names are settled among all rows, so that --top does not change them.
---@param rows gpuan.Table
---@param columns gpuan.CheckedColumns
---@return gpuan.Table
local function rename(rows, columns)
  for _, column in ipairs(columns) do
    local shorten = shape.short_names and not column.is_source or false
    if column.type == "text" and not shape.rename_text and is_text(rows, column.from) then
      rows = shorten and rows:shorten(column.from, column.from) or rows
    elseif column.type == "text" then
      local names = {}
      for number, name in rows:where(column.from):group({ by = column.from }):each(column.from) do
        names[number] = tostring(name)
      end
      local shown = import("present/naming").map(names, shorten, shape.rename_text, shape.rename_path)
      rows = rows:derive(column.from, column.from, function(name)
        return name and (shown[name] or name)
      end)
    end
  end
  return rows
end

---@param rows gpuan.Table
---@param columns gpuan.CheckedColumns
---@return gpuan.Table
local function sort(rows, columns)
  local keys = {}
  for number, item in ipairs(shape.sort) do
    local sign, wanted = item:match("^([+-]?)(.*)$")
    local column = find(columns, "sort", wanted)
    local is_downwards = sign == "-" or sign == "" and roles.is_figure(column) and column.type ~= "timestamp"
    keys[number] = (is_downwards and "-" or "") .. column.from
  end
  return rows:sort(table.unpack(keys))
end

---A chart of bars or lines whose figure is not shown draws the first that is.
---@param shown gpuan.CheckedColumns
local function fit_chart_to_columns(shown)
  local has, first = {}, nil
  for _, column in ipairs(shown) do
    column.plot = (column.plot ~= "error" or has.value) and column.plot or nil
    has[column.plot or "none"] = true
    first = first or roles.is_figure(column) and not column.figure and not column.plot and column or nil
  end
  if (shown.chart == "bars" or shown.chart == "lines" and has.x) and not has.value and first then
    shown.value_title = nil
    for _, column in ipairs(shown) do
      column.plot = column == first and "value"
        or column.figure == first and column.is_interval and "error"
        or column.plot
    end
  elseif not import("report/chart").is_whole(shown) then
    shown.chart = nil
  end
end

---@param columns gpuan.CheckedColumns
---@return gpuan.CheckedColumns empty with their title and chart
local function without_columns(columns)
  return { chart = columns.chart, log_x = columns.log_x, title = columns.title, value_title = columns.value_title }
end

---A figure brings its spread across runs with it, unless some of that is named too.
---@param columns gpuan.CheckedColumns
---@return gpuan.CheckedColumns
local function choose(columns)
  local named, is_named, is_detailed, new_names = {}, {}, {}, {}
  for number, item in ipairs(shape.columns) do
    local wanted, header = item:match("^(.-)%s*=%s*(.*)$")
    local column = find(columns, "columns", wanted or item)
    named[number], new_names[column] = column, header
    is_named[column], is_detailed[column.figure or named] = true, true
  end
  if columns[1].is_source and not is_named[columns[1]] then -- or the files' rows would run together
    table.insert(named, 1, columns[1])
  end
  local shown = without_columns(columns)
  for _, column in ipairs(named) do
    shown[#shown + 1] = column
    for _, spread in ipairs(columns) do
      if spread.figure == column then
        shown[#shown + 1] = not is_detailed[column] and spread or nil
        spread.name = (new_names[column] or column.name) .. spread.name:sub(#column.name + 1)
      end
    end
  end
  for column, header in pairs(new_names) do
    column.name, column.stem = header, column.stem and header
  end
  fit_chart_to_columns(shown)
  return shown
end

---Keeps only the chosen spread of each figure, right after it.
---@param shown gpuan.CheckedColumns
---@param columns gpuan.CheckedColumns all of them
---@return gpuan.CheckedColumns
local function join_spreads(shown, columns)
  local spread_of, joined = {}, without_columns(shown)
  for _, column in ipairs(columns) do
    if column.figure and (column.is_interval or false) == (shape.spread == "ci") then
      spread_of[column.figure] = column
    end
  end
  for _, column in ipairs(shown) do
    joined[#joined + 1] = not column.figure and column or nil
    if spread_of[column] then
      joined[#joined + 1], spread_of[column].joins_previous = spread_of[column], true
    end
  end
  if not next(spread_of) then
    local what = shape.spread == "ci" and "intervals" or "deviations"
    native.remark(("--spread: this table has no %s; they come from repeats, as with --runs"):format(what), "warning")
    return shown
  end
  return joined
end

---@param rows gpuan.Table with the columns named by their places
---@param columns gpuan.CheckedColumns
---@return gpuan.Table rows
---@return gpuan.CheckedColumns shown
local function apply(rows, columns)
  roles.infer(rows, columns)
  rows = (shape.short_names or shape.rename_path) and rename(rows, columns) or rows
  rows = shape.sort and sort(rows, columns) or rows
  local shown = shape.columns and choose(columns) or columns
  shown = shape.spread and join_spreads(shown, columns) or shown
  rows = shape.top and import("present/top").keep(rows, columns, shown, shape.top) or rows
  if shape.auto_units then
    import("present/readable_units").choose(rows, shown)
  end
  for _, column in ipairs(shape.digits and shown or {}) do
    column.digits, column.digits_are_final = shape.digits, true
  end
  return rows, shown
end

---@param given gpuan.GivenPresentation
function presentation.set(given)
  shape = import("present/options").parse(given)
  if given["per-step"] then
    import("report/runner").divide_with(import("present/per_step").divide)
  end
  if next(shape) then
    import("report/runner").shape_with(apply)
  end
end

return presentation

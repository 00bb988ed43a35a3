-- What each column is to its table: a row's name, a total, and so on. docs/reference/lua-api.md lists the roles.
local roles = {}

---For a column that declares no role. The first word of its header that is listed decides.
---@type table<string, gpuan.Role>
local by_word = {
  pid = "id",
  tid = "id",
  total = "sum",
  sum = "sum",
  count = "count",
  calls = "count",
  launches = "count",
  instances = "count",
  avg = "mean",
  average = "mean",
  mean = "mean",
  med = "median",
  median = "median",
  min = "min",
  max = "max",
  stddev = "stddev",
  stdev = "stddev",
}

---@param column gpuan.CheckedColumn
---@param rows gpuan.Table
---@return gpuan.Role
local function guess(column, rows)
  if column.type == "text" or column.type == "address" then
    return "key"
  elseif column.type == "percent" then -- shares of one whole add up, and other percentages do not
    return math.abs((rows:reduce("sum", column.from) or 0) - 100) < 1e-6 and #rows > 1 and "sum" or "figure"
  end
  for word in column.name:lower():gmatch("%a+") do
    local role = by_word[word]
    if role == "count" and column.type ~= "int" and column.type ~= "count" and column.type ~= "number" then
      return "figure"
    elseif role and column.type ~= "timestamp" then
      return column.type == "bytes/s" and (role == "sum" or role == "mean") and "figure" or role
    end
  end
  return column.type == "int" and "key" or column.type == "count" and "count" or "figure"
end

---Gives every column a role. Only the first count is the rows' count; later ones merely add up.
---@param rows gpuan.Table
---@param columns gpuan.CheckedColumns
function roles.infer(rows, columns)
  local counted = roles.first(columns, "count")
  for _, column in ipairs(columns) do
    column.role = column.role or guess(column, rows)
    counted = counted or column.role == "count" and column or nil
    column.role = column.role == "count" and column ~= counted and "sum" or column.role
  end
end

---@param columns gpuan.CheckedColumns
---@param role gpuan.Role
---@param kind? string a column type
---@return gpuan.CheckedColumn?
function roles.first(columns, role, kind)
  for _, column in ipairs(columns) do
    if column.role == role and (not kind or column.type == kind) then
      return column
    end
  end
end

---@param column gpuan.CheckedColumn
---@return boolean
function roles.is_figure(column)
  return column.role ~= "key" and column.role ~= "id"
end

---@param column gpuan.CheckedColumn
---@return boolean
function roles.adds_up(column)
  return column.role == "sum" or column.role == "count"
end

---Whether it grows with the amount of work, so that it can be divided by the steps.
---@param column gpuan.CheckedColumn
---@return boolean
function roles.grows(column)
  return roles.adds_up(column) or column.role == "inclusive"
end

---Whether it is so much a second, by its type or its header. "FLOPs" is an amount, and "FLOPS" a rate.
---@param column gpuan.CheckedColumn
---@return boolean
function roles.is_rate(column)
  if column.type == "bytes/s" then
    return true
  elseif column.type ~= "number" and column.type ~= "int" and column.type ~= "count" then
    return false
  end
  local name = column.name:lower()
  for _, pattern in ipairs { "/s%f[%A]", "/sec", "per[ _]sec", "throughput", "bandwidth" } do
    if name:find(pattern) then
      return true
    end
  end
  return column.name:find("FLOPS") ~= nil
end

---The figure that a summary is mainly about.
---@param columns gpuan.CheckedColumns
---@return gpuan.CheckedColumn?
function roles.main_figure(columns)
  for _, kinds in ipairs { { "ns", "bytes", "bytes/s" }, { "number", "count", "int" } } do
    for _, role in ipairs { "sum", "mean", "figure", "median", "count", "max" } do
      for _, kind in ipairs(kinds) do
        if roles.first(columns, role, kind) then
          return roles.first(columns, role, kind)
        end
      end
    end
  end
  return roles.first(columns, "sum") or roles.first(columns, "figure", "percent")
end

return roles

-- Kernels' short names, there and back. One depends on the others beside it, so both ways use all of the capture's.
local kernel_names = {}

---@param rows gpuan.Table
---@return gpuan.Table names each `name` once, with `short`
local function shortened(rows)
  return rows:group({ by = "name" }):where("name"):shorten("short", "name")
end

---@param rows gpuan.Table with `name`
---@return gpuan.Table rows with `short`, which --kernel takes. A name that is no kernel's stays as it is
function kernel_names.with_short(rows)
  return rows:join(shortened(require("stdlib.unfiltered")("kernels")), { on = "name" })
    :with("short", "coalesce(short, name)")
end

---In a table of fewer kernels, a short name can lack some of its words in brackets.
---@param short string
---@param names gpuan.Table of shortened
---@return string? list of the longer names that it can then stand for
local function longer_forms(short, names)
  local stem, found = short:match("^(.*)%]$"), {}
  local starts = stem and { stem .. ", ", short .. " #" } or { short .. " [", short .. " #" }
  for _, other in names:sort("short"):each("short") do
    for _, start in ipairs(starts) do
      found[#found + 1] = other:sub(1, #start) == start and other or nil
    end
  end
  return found[1] and ("'%s'"):format(table.concat(found, "', '", 1, math.min(#found, 5)))
end

---@param short string
---@param names gpuan.Table of shortened
---@return gpuan.Table names those that a table prints so, or else a note
local function printed_as(short, names)
  local found, longer = names:where("short", "==", short), longer_forms(short, names)
  if #found == 0 then
    found = names:where("name", function(name)
      return gpuan.short_name(name) == short
    end)
  end
  if longer and #found < 2 then
    gpuan.warn(("the short name '%s' does not select %s, which a table of fewer kernels may print so")
      :format(short, longer))
  end
  return found
end

---A test by a pattern, in which an alternative that matches no full name is tried as a whole short name.
---@param pattern string
---@param kernels gpuan.Table all of the capture's, with `name`
---@return fun(name: string?, mangled: string?): boolean
function kernel_names.test(pattern, kernels)
  local matches, by_short_name, names = gpuan.name_test(pattern), {}, nil
  for alternative in pattern:gmatch("[^|]+") do
    if #kernels:where("name", gpuan.name_test(alternative)) == 0 then
      names = names or shortened(kernels)
      for _, name in printed_as(alternative, names):each("name") do
        by_short_name[name] = true
      end
    end
  end
  return function(name, mangled)
    return by_short_name[name] or matches(name, mangled)
  end
end

return kernel_names

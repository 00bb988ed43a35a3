---A view with all its rows, whatever the user's filters.
---@param name string
---@return gpuan.Table
return function(name)
  return gpuan.view(name, { ignore = "all" })
end

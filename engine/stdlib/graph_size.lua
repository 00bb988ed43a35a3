-- The graph of dependencies is that of the whole capture, whatever the filters. It takes about 150 bytes for each
-- operation and call, and is not walked in order, so past this size it would be too slow on disk.
local graph_size = { MOST_EVENTS = 200 * 1000 * 1000 }

---@param ops gpuan.Table all GPU operations
---@param calls gpuan.Table all CUDA calls
---@return string? reason nil if the graph can be made
function graph_size.why_too_large(ops, calls)
  local words = "a graph of dependencies takes at most %d GPU operations and calls, and there are %d; "
    .. "give fewer ranks, or record a shorter window"
  return #ops + #calls > graph_size.MOST_EVENTS and words:format(graph_size.MOST_EVENTS, #ops + #calls) or nil
end

return graph_size

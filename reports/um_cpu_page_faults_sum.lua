return report {
  title = "Unified Memory CPU Page Faults Summary",
  help = "The host code that touched unified memory while it was on a GPU, the most faults first.",
  columns = {
    { "CPU Page Faults", "count", from = "faults" },
    { "CPU Instruction Address", "text", from = "instruction", help = "The function, or else the address" },
    { "Source File", "text", from = "file", help = "Empty unless the capture has source locations" },
    { "Source Line", "int", from = "line" },
  },
  needs = { "page_faults" },
  run = function()
    local faults = gpuan.view("page_faults"):where("side", "==", "CPU")
    if #faults == 0 then
      gpuan.skip("the page faults are all the GPU's; --cuda-um-cpu-page-faults=true records the CPU's")
    end
    local by = { "instruction", "file", "line" }
    return faults:group({ by = by, faults = { "sum", "faults" } }):sort("-faults", table.unpack(by))
  end,
}

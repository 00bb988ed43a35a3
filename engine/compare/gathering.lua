-- A report's rows from several captures. `give` runs in each capture's own interpreter, and the rest in the
-- one that combines them.
local native, import = ...

local gathering = {}

---@alias gpuan.Combination "per_file"|"runs"|"comparison"|"configurations"

---@class gpuan.Sample
---@field rows gpuan.Table with the columns named by their places
---@field columns gpuan.CheckedColumns
---@field notes string[]
---@field source string
---@field side integer
---@field steps? number for a comparison with --per or --per-step
---@field elapsed? gpuan.Spread for a comparison
---@field kernels? integer for a comparison
---@field gpus? string for a comparison: the names of those used
---@field gpu_count? integer for configurations: those that ran work
---@field operations? integer for configurations: kernels, copies and all other GPU work
---@field rank? integer for configurations and runs: that of a capture of one rank

---@param sample gpuan.Sample
local function describe_work(sample)
  local filters, names = import("report/filters"), {}
  local kernels = filters.view("kernels")
  for number, name in kernels:where("gpu_name"):group({ by = "gpu_name" }):sort("gpu_name"):each("gpu_name") do
    names[number] = name
  end
  sample.kernels, sample.gpus = #kernels, table.concat(names, " and ")
  sample.steps = filters.is_per_step() and filters.steps_a_process()
    or filters.step_range() and math.max(1, #filters.steps())
end

---@param sample gpuan.Sample
local function describe_job(sample)
  local ops = import("report/filters").view("gpu_ops")
  sample.operations, sample.gpu_count = #ops, math.max(1, #ops:group { by = "gpu" })
  sample.rank = ops:reduce("distinct", "rank") == 1 and ops:reduce("max", "rank") or nil
end

---@param loaded gpuan.LoadedReport
---@param combination gpuan.Combination
---@return gpuan.Sample
function gathering.give(loaded, combination)
  local runner, sample, remark = import("report/runner"), { notes = {} }, native.remark
  function native.remark(text, rank)
    if rank ~= "note" then
      return remark(text, rank)
    end
    sample.notes[#sample.notes + 1] = text
  end
  sample.rows, sample.columns = runner.by_place(runner.run(loaded))
  import("present/roles").infer(sample.rows, sample.columns)
  if combination == "comparison" then
    describe_work(sample)
    sample.elapsed = import("compare/elapsed").measure()
  elseif combination == "configurations" then
    describe_work(sample)
    describe_job(sample)
  elseif import("report/filters").is_per_step() then
    sample.rows = import("present/per_step").divide(sample.rows, sample.columns)
  end
  if combination == "runs" then
    local ranks = native.view("processes"):where("rank"):group { by = "rank" }
    sample.rank = #ranks == 1 and ranks:get(1, "rank") or nil
  end
  return sample
end

---@type gpuan.Sample[]
local samples = {}

---@param sample gpuan.Sample
---@param source string
---@param side integer
function gathering.take(sample, source, side)
  local headers = import("report/headers")
  local first = samples[1] or sample
  if table.concat(headers.of(sample.columns), "\n") ~= table.concat(headers.of(first.columns), "\n") then
    native.fail(
      ("%s: the report has other columns here than for %s, so they cannot share a table"):format(source, first.source)
    )
  end
  sample.source, sample.side = source, side
  samples[#samples + 1] = sample
end

---A note that holds for every capture is given once; one for all runs of a configuration, under its label; and any
---other, under its source.
---@param labels (string|number)[] of the configurations, if there are any
local function pass_on_notes(labels)
  local uses, runs, given = {}, {}, {}
  local function count(counts, key)
    counts[key] = (counts[key] or 0) + 1
  end
  for _, sample in ipairs(samples) do
    count(runs, sample.side)
    for _, note in ipairs(sample.notes) do
      count(uses, note)
      count(uses, sample.side .. "\0" .. note)
    end
  end
  for _, sample in ipairs(samples) do
    for _, note in ipairs(sample.notes) do
      local label = uses[sample.side .. "\0" .. note] >= runs[sample.side] and labels[sample.side + 1]
      local text = uses[note] < #samples and ("%s: %s"):format(label or sample.source, note) or note
      if not given[text] then
        native.remark(text, "note")
      end
      given[text] = true
    end
  end
end

---@param loaded gpuan.LoadedReport
---@param combination gpuan.Combination
---@return gpuan.Table rows
---@return gpuan.CheckedColumns columns
function gathering.combine(loaded, combination)
  pass_on_notes(combination == "configurations" and import("compare/options").chosen.labels or {})
  return import("report/runner").finish(import("compare/" .. combination).combine(samples, loaded))
end

return gathering

-- The peak rates of GPUs. They are dense: data sheets often give twice as much, for sparse matrices.
-- Entries in gpu_peaks.lua in the user's config folder come before these. Sources: docs/reference/operators.md.
local peaks = {}

---Arithmetic is in TFLOP/s, on tensor or matrix cores but for fp32 and fp64. What a source does not give is left out.
---@class GpuPeaks
---@field [integer] string Lua patterns for the GPU's name in lower case, without "NVIDIA " or "AMD "
---@field bandwidth? number of its memory, in GB/s
---@field fp64? number
---@field fp64_tensor? number
---@field fp32? number
---@field tf32? number
---@field fp16? number
---@field bf16? number
---@field fp8? number
---@field int8? number

---@param names string[]
---@param bandwidth? number
---@param rates table<string, number>
---@return GpuPeaks
local function gpu(names, bandwidth, rates)
  local entry = { bandwidth = bandwidth, table.unpack(names) }
  for precision, rate in pairs(rates) do
    entry[precision] = rate
  end
  return entry
end

local v100_sxm = { fp64 = 7.8, fp32 = 15.7, fp16 = 125 }
local a100 = { fp64 = 9.7, fp64_tensor = 19.5, fp32 = 19.5, tf32 = 156, fp16 = 312, bf16 = 312, int8 = 624 }
local hopper_sxm =
  { fp64 = 33.5, fp64_tensor = 67, fp32 = 67, tf32 = 494.5, fp16 = 989, bf16 = 989, fp8 = 1979, int8 = 1979 }
local mi300x =
  { fp64_tensor = 163.4, fp32 = 163.4, tf32 = 653.7, fp16 = 1307.4, bf16 = 1307.4, fp8 = 2614.9, int8 = 2614.9 }

---Patterns are anchored, so that another variant or a MIG slice stays unknown.
---@type GpuPeaks[]
local built_in = {
  gpu({ "^tesla v100%-sxm2%-%d+gb$" }, 900, v100_sxm),
  gpu({ "^tesla v100%-pcie%-%d+gb$" }, 900, { fp64 = 7, fp32 = 14, fp16 = 112 }),
  gpu({ "^tesla t4$" }, 320, { fp32 = 8.1, fp16 = 65, int8 = 130 }),
  gpu({ "^a100%-sxm4%-40gb$", "^a100%-pcie%-40gb$" }, 1555, a100),
  gpu({ "^a100%-sxm4%-80gb$" }, 2039, a100),
  gpu({ "^a100 80gb pcie$" }, 1940, a100),
  gpu({ "^a100%-pg%d+%-%d+$" }, nil, a100),
  gpu({ "^a10$" }, 600, { fp32 = 31.2, tf32 = 62.5, fp16 = 125, bf16 = 125, int8 = 250 }),
  gpu({ "^a40$" }, 696, { fp32 = 37.4, tf32 = 74.8, fp16 = 149.7, bf16 = 149.7, int8 = 299.3 }),
  gpu({ "^l40$" }, 864, { fp32 = 90.5, tf32 = 90.5, fp16 = 181, bf16 = 181, int8 = 362 }),
  gpu({ "^l4$" }, 300, { fp32 = 30.3, tf32 = 60, fp16 = 121, bf16 = 121, fp8 = 242, int8 = 242 }),
  gpu({ "^l40s$" }, 864, { fp32 = 91.6, tf32 = 183, fp16 = 362, bf16 = 362, fp8 = 733, int8 = 733 }),
  gpu({ "^h100 80gb hbm3$" }, 3350, hopper_sxm),
  gpu({ "^h100 pcie$" }, 2000, { fp64 = 25.6, fp32 = 51, tf32 = 378, fp16 = 756, bf16 = 756, fp8 = 1513, int8 = 1513 }),
  gpu({ "^h200$" }, 4800, hopper_sxm),
  gpu({ "^gh200 %d+gb$" }, 4000, hopper_sxm),
  gpu({ "^gh200 144g hbm3e$" }, 4800, hopper_sxm),
  gpu({ "^b200$" }, 8000, { fp32 = 75, tf32 = 1125, fp16 = 2250, bf16 = 2250, fp8 = 4500, int8 = 4500 }),
  gpu({ "^gb200$" }, 8000, { fp32 = 80, tf32 = 1250, fp16 = 2500, bf16 = 2500, fp8 = 5000, int8 = 5000 }),
  gpu({ "^rtx 6000 ada generation$" }, 960, { fp32 = 91.1, tf32 = 182, fp16 = 364, bf16 = 364, fp8 = 728, int8 = 728 }),
  gpu({ "^geforce rtx 4080$" }, 717, { fp32 = 48.7, tf32 = 48.7, fp16 = 97, bf16 = 97, int8 = 390 }),
  gpu({ "^geforce rtx 4090$" }, 1008, { fp32 = 82.6, tf32 = 82.6, fp16 = 165.2, bf16 = 165.2, int8 = 660.6 }),
  gpu({ "^geforce rtx 5080$" }, 960, { fp32 = 56.3, tf32 = 56.3, fp16 = 113, bf16 = 113, int8 = 450 }),
  gpu({ "^geforce rtx 5090$" }, 1792, { fp32 = 105, tf32 = 105, fp16 = 210, bf16 = 210, int8 = 838 }),
  gpu({ "^instinct mi210$" }, 1600, { fp64_tensor = 45.3, fp32 = 45.3, fp16 = 181, bf16 = 181, int8 = 181 }),
  gpu({ "^instinct mi300a$" }, 5300,
    { fp64_tensor = 122.6, fp32 = 122.6, tf32 = 490.3, fp16 = 980.6, bf16 = 980.6, fp8 = 1961.2, int8 = 1961.2 }),
  gpu({ "^instinct mi300x$" }, 5300, mi300x),
  gpu({ "^instinct mi325x$" }, 6000, mi300x),
  gpu({ "^instinct mi350x$" }, 8000,
    { fp64_tensor = 72.1, fp32 = 144.2, fp16 = 2309.6, bf16 = 2309.6, fp8 = 4614, int8 = 4614 }),
  gpu({ "^instinct mi355x$" }, 8000, { fp16 = 2500, bf16 = 2500 }),
}

local is_rate = {}
for name in ("bandwidth fp64 fp64_tensor fp32 tf32 fp16 bf16 fp8 int8"):gmatch("%S+") do
  is_rate[name] = true
end

---@param entry any
---@return boolean
local function is_entry(entry)
  for key, value in pairs(type(entry) == "table" and entry or {}) do
    local is_pattern = math.type(key) == "integer" and type(value) == "string" and pcall(string.find, "", value)
    if not is_pattern and not (is_rate[key] and type(value) == "number" and value > 0) then
      return false
    end
  end
  return type(entry) == "table" and #entry > 0
end

---@return GpuPeaks[]
local function read_entries()
  local own = gpuan.config("gpu_peaks") or {}
  for key, entry in pairs(type(own) == "table" and own or { false }) do
    if math.type(key) ~= "integer" or not is_entry(entry) then
      error(('gpu_peaks.lua: entry %s must be patterns and rates, as in { "^name$", bandwidth = 900, bf16 = 120 }')
        :format(key), 0)
    end
  end
  return table.move(built_in, 1, #built_in, #own + 1, { table.unpack(own) })
end

local entries

---@param gpu_name? string
---@param rate string a precision, or "bandwidth"
---@return number?
local function look_up(gpu_name, rate)
  entries = entries or read_entries()
  local name = gpu_name and gpu_name:lower():gsub("^nvidia ", ""):gsub("^amd ", "")
  for _, entry in ipairs(name and entries or {}) do
    for _, pattern in ipairs(entry[rate] and entry or {}) do
      if name and name:find(pattern) then
        return entry[rate]
      end
    end
  end
  return nil
end

---@param gpu_name? string
---@param precision? string such as "bf16"; see GpuPeaks
---@return number? flops a second; nil if unknown
function peaks.flops(gpu_name, precision)
  local rate = precision and look_up(gpu_name, precision)
  return rate and rate * 1e12
end

---@param gpu_name? string
---@return number? bytes a second, from the table or else from the capture; nil if unknown
function peaks.bandwidth(gpu_name)
  local rate = look_up(gpu_name, "bandwidth")
  if rate or not gpu_name then
    return rate and rate * 1e9
  end
  local devices = gpuan.view("devices", { ignore = "all" }):where("name", "==", gpu_name)
  return devices:where("memory_bandwidth", ">", 0):reduce("max", "memory_bandwidth")
end

return peaks

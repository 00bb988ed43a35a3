-- Sorts kernels into classes by name. The first entry with a matching pattern wins.
--
-- Patterns are Lua patterns, tried on the name in lower case: first on the function's own name with its
-- namespaces, and then, unless the entry says `own_name_only`, on the whole. Entries in kernel_classes.lua
-- in the user's config folder come before these.
local classes = {}

classes.COMMUNICATION = "communication"
classes.RUNTIME_COPY = "runtime copy"

---@class ClassEntry
---@field [1] string the class; the patterns follow
---@field own_name_only? boolean
---@field unless? string[] patterns that keep the entry from matching

---Libraries whose names say something that is not true of all their kernels. Built-in patterns do not see them.
local misleading_libraries = { "fbgemm_gpu", "fbgemm::", "deep_gemm::", "flashinfer" }

---@type ClassEntry[]
local built_in = {
  -- A runtime's memcpys and memsets, which ROCm, Level Zero and CUDA graphs run or report as kernels.
  { classes.RUNTIME_COPY, "^__amd_rocclr_copy", "^__amd_rocclr_fill", "^memory_copy_%a+_to_%a+$", "^copy%a+todevice$",
    "^copy%a+tohost$", "^fillbuffer$", "^memcpy%d+$", "^memcpy%d+_p%a+$", "^memset%d+$", "^memset%d+_p%a+$",
    "^memcpy ?%ato%a ?$", "^memcpy[hd]2[hd]$", "^memset ?$", "^%[cuda mem", "^zecommandlistappendmemory[cf]",
    own_name_only = true },

  -- Inductor names a kernel after all the operators around it, also those that run elsewhere.
  { "elementwise", "triton_poi", "elementwise_kernel_with_index" },
  { "normalization", "^triton_[rp]e[dr]_.*layer_norm", "^triton_[rp]e[dr]_.*batch_norm",
    "^triton_[rp]e[dr]_.*group_norm", "^triton_[rp]e[dr]_.*rms_?norm" },
  { "softmax", "^triton_[rp]e[dr]_.*softmax" },
  { "reduction", "^triton_[rp]e[dr]_" },

  { classes.COMMUNICATION, "%f[%a]nccl", "%f[%a]rccl", "%f[%a]msccl", "%f[%a]oneccl", "%f[%a]uccl::",
    own_name_only = true },
  -- NVSHMEM, rocSHMEM, Transformer Engine, PyTorch's symmetric memory, and expert-parallel dispatch and combine.
  { classes.COMMUNICATION, "%f[%w_]nvshmem", "%f[%w_]rocshmem", "_on_stream_kernel", "userbuffers_",
    "symmetric_memory::", "multimem_", "deep_?ep::", "hybrid_ep::", "nixl_ep::", "mori::", "moe_comm::", "moe_?a2a",
    "%f[%w]a2a%f[%W]", "%f[%a]ep_?dispatch", "%f[%a]ep_?combine",
    own_name_only = true, unless = { "get_dispatch_layout", "%f[%a]gemm", "matmul" } },
  -- Collectives by their operation, unless it is fused into a matrix product or stays within one GPU.
  { classes.COMMUNICATION, "all_?reduce", "all_?gather", "reduce_?scatter", "all_?to_?all", "all2all", "cross_?device_",
    "crossdevicebarrier", "multi_?gpu_?barrier", "quick_?reduce",
    own_name_only = true,
    unless = { "^triton_tem", "gemm", "matmul", "small_?[rg]", "%f[%a][bcw]all_?[rg]", "warp_?all", "block_?all",
      "copy_?in", "copy_?out" } },

  -- These name what they serve or produce, which would mislead the patterns below.
  { "data movement", "reshape_and_cache", "concat_and_cache", "store_kv", "set_%a*_?kv_buffer", "append_?paged_?kv",
    "%f[%a]permute_%dd", "permute_pooled", "permute_indices", own_name_only = true },
  { "elementwise", "rotary", "%f[%a]rope%f[%A]", "act_and_mul", own_name_only = true,
    unless = { "attention", "attn", "fmha", "gemm", "norm" } },

  { "attention", "attention", "attn", "fmha", "flash[^i]", "with%a+kvcache", "%f[%a]mha%f[%A]", "sdpa" },
  { "convolution", "conv[^e]", "conv$", "fprop", "dgrad", "wgrad", "winograd", "implicit_gemm", "%dcudnn", "scudnn",
    "hcudnn", "im2col", "col2im" },
  { "GEMM", "gemm", "gemv", "matmul", "cijk_", "nvjet", "splitkreduce", "%f[%a]b?mm%f[%A]", "addmm", "mul_mat",
    "marlin$", "fused_moe_kernel", "%f[%a]fmoe_", "moe_wna16" },
  -- Latent, sparse and linear attention, and the state-space layers that stand in for attention.
  { "attention", "%f[%a]mla%f[%A]", "mqa_logits", "merge_?states", "aiter::pa_", "_fwd_grouped_kernel_stage",
    "delta_?rule", "delta_?net", "%f[%a]gdn%f[%A]", "%f[%a]kda%f[%A]", "%f[%a]gla%f[%A]", "rwkv", "fused_recurrent",
    "%f[%a]chunk_[fb]wd", "chunk_scaled_dot_kkt", "chunk_local_cumsum", "wy_repr", "recompute_w_u", "solve_tril",
    "selective_scan", "selective_state", "%f[%a]chunk_scan", "%f[%a]chunk_state", "%f[%a]chunk_cumsum",
    "state_passing", "%f[%a]ssm_scan", own_name_only = true },
  { "MoE routing", "moe", "expert", "topk_?gating", "topk_?softmax", "grouped_topk", "_routing", "expandinputrows",
    "get_dispatch_layout", own_name_only = true, unless = { "activation", "silu", "gelu", "quant", "norm%f[%A]" } },
  { "normalization", "layer_?norm", "batch_?norm", "group_?norm", "rms_?norm", "instance_?norm", "%f[%a]bn_",
    "l2_?norm_[fb]", "rowwisemoments", "gammabetabackward" },
  { "softmax", "soft_?max" },
  { "pooling", "pool" },
  { "optimizer", "adam[^a]", "adam$", "sgd", "%f[%a]lamb%f[%A]", "optimizer" },
  { "FFT", "fft" },
  { "random", "distribution_", "curand", "philox", "dropout" },
  { "quantization", "quantiz", "quant%f[%A]", "quantkernel", "qparam", "rowwise_to_float", own_name_only = true },
  { "sort and scan", "sort", "scan", "topk" },
  { "reduction", "reduce", "reduction", "%f[%a]sum%f[%A]", "nrm2", "%f[%a]dot%f[%A]" },
  { "indexing", "index", "gather", "scatter", "embedding", "get_rows", "_indices", unless = { "copy_%a+_indices" } },
  { "elementwise", "elementwise", "pointwise", "tensorlistmetadata", "eigenmeta", "axpy", "relu", "gelu",
    "silu", "^cupy_", "vec_?add", "vector_?add", "vector_?sub", "vector_?mul", "vector_?scale", "unary_op",
    "unary_gated", "bin_bcast", "activationkernel" },
  { "data movement", "copy", "memcpy", "transpose", "permut", "nchw", "nhwc", "%f[%a]pad", "concat", "slice", "fill",
    "convert" },
}

---@param entry any
---@return boolean
local function is_entry(entry)
  if type(entry) ~= "table" or #entry < 2 then
    return false
  end
  for number = 1, #entry do
    if type(entry[number]) ~= "string" then
      return false
    end
  end
  return entry.unless == nil or type(entry.unless) == "table"
end

---@return ClassEntry[]
local function read_own_entries()
  local own = gpuan.config("kernel_classes") or {}
  for key, entry in pairs(type(own) == "table" and own or { false }) do
    if math.type(key) ~= "integer" or not is_entry(entry) then
      error(('kernel_classes.lua: entry %s must be a class and its patterns, as in { "FFT", "fft" }'):format(key), 0)
    end
  end
  return own
end

local own_entries

---@param text string
---@param patterns string[]
---@param first integer the place of the first pattern
---@return boolean
local function matches_any(text, patterns, first)
  for number = first, #patterns do
    local is_valid, found = pcall(string.find, text, patterns[number])
    if not is_valid then
      error(("kernel_classes.lua: '%s': %s; write %% before punctuation"):format(patterns[number], found), 0)
    elseif found then
      return true
    end
  end
  return false
end

---@param text string
---@param is_own_name boolean
---@return string?
local function search_own_entries(text, is_own_name)
  for _, entry in ipairs(own_entries) do
    local applies = is_own_name or not entry.own_name_only
    if applies and matches_any(text, entry, 2) and not matches_any(text, entry.unless or {}, 1) then
      return entry[1]
    end
  end
  return nil
end

-- The built-in patterns are too many to try on every name. Each has a clue, a run of letters that all its matches
-- contain, and is tried only where a word of the name has that clue. Names differ, but their words repeat.

---@class ClassPattern
---@field pattern string
---@field clue string
---@field rank integer its entry's place in `built_in`
---@field last_text? string the last that it did not match, so that a word that repeats costs nothing more

---@type table<string, ClassPattern[]> by the first two letters of their clues; under "", those with shorter ones
local patterns_by_start
local MOST_REMEMBERED_WORDS = 50000
local patterns_by_word, remembered_words = {}, 0

---@param pattern string
---@return string
local function clue_of(pattern)
  local clue = ""
  for letters in pattern:gsub("%%.", " "):gsub("%b[]", " "):gsub("%a[?*-]", " "):gmatch("%a+") do
    clue = #letters > #clue and letters or clue
  end
  return clue
end

---@return table<string, ClassPattern[]>
local function index_patterns()
  local index = { [""] = {} }
  for rank, entry in ipairs(built_in) do
    for place = 2, #entry do
      local clue = clue_of(entry[place])
      local start = #clue > 1 and clue:sub(1, 2) or ""
      index[start] = index[start] or {}
      table.insert(index[start], { pattern = entry[place], clue = clue, rank = rank })
    end
  end
  return index
end

local NONE = {}

---@param word string
---@return ClassPattern[]
local function remember_patterns(word)
  local found = {}
  for at = 1, #word - 1 do
    for _, candidate in ipairs(patterns_by_start[word:sub(at, at + 1)] or NONE) do
      found[#found + 1] = word:sub(at, at + #candidate.clue - 1) == candidate.clue and candidate or nil
    end
  end
  if remembered_words == MOST_REMEMBERED_WORDS then
    patterns_by_word, remembered_words = {}, 0
  end
  patterns_by_word[word], remembered_words = found[1] and found or NONE, remembered_words + 1
  return patterns_by_word[word]
end

---@param candidates ClassPattern[]
---@param text string
---@param is_own_name boolean
---@param best integer
---@return integer best the least of it and the ranks of the candidates that match
local function best_rank(candidates, text, is_own_name, best)
  for place = 1, #candidates do
    local candidate = candidates[place]
    local entry = built_in[candidate.rank]
    if candidate.rank < best and (is_own_name or not entry.own_name_only) and candidate.last_text ~= text then
      local matches = text:find(candidate.pattern) and not matches_any(text, entry.unless or NONE, 1)
      best, candidate.last_text = matches and candidate.rank or best, not matches and text or nil
    end
  end
  return best
end

---@param text string
---@param is_own_name boolean
---@return string?
local function search_built_in(text, is_own_name)
  for _, library in ipairs(misleading_libraries) do
    text = text:find(library, 1, true) and text:gsub(library, "") or text
  end
  local best = best_rank(patterns_by_start[""], text, is_own_name, #built_in + 1)
  for word in text:gmatch("[a-z]+") do
    local candidates = patterns_by_word[word] or remember_patterns(word)
    best = candidates == NONE and best or best_rank(candidates, text, is_own_name, best)
  end
  return built_in[best] and built_in[best][1]
end

---What comes before the arguments. In a name that is still mangled, that is the leading <length><text> parts.
---@param whole string in lower case
---@return string
local function own_name(whole)
  local nested, at = whole:match("^_z(n?)l?()%d")
  if not at then
    return whole:gsub("^std::enable_if%b<>::type ", ""):match("^[^<(]*")
  end
  local parts = {}
  repeat
    local length, first = whole:match("^(%d%d?%d?%d?)()", at)
    at = first + tonumber(length)
    parts[#parts + 1] = whole:sub(first, at - 1)
  until nested == "" or not whole:find("^%d", at)
  return table.concat(parts, "::")
end

---@param name string a kernel's
---@return string class "other" if nothing matches
function classes.of(name)
  own_entries, patterns_by_start = own_entries or read_own_entries(), patterns_by_start or index_patterns()
  local whole = name:lower()
  whole = whole:find("(anonymous", 1, true) and whole:gsub("%(anonymous namespace%)", "") or whole
  whole = whole:find("<unnamed>", 1, true) and whole:gsub("<unnamed>", "") or whole
  local own = own_name(whole)
  return search_own_entries(own, true) or search_own_entries(whole, false)
    or search_built_in(own, true) or search_built_in(whole, false) or "other"
end

return classes

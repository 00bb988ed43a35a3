-- The arithmetic and the bytes of operators, from their inputs. docs/reference/operators.md gives the formulas.
-- Entries in operator_models.lua in the user's config folder replace these, or add to them.
local arguments = require("lib.operators.arguments")

local models = {}

---Gives the FLOPs, nil if they do not matter; the bytes, nil if unknown; and the input whose type sets the peak.
---An error costs the call its figures.
---@alias OperatorModel fun(inputs: OperatorInput[]): number?, number?, OperatorInput?

---@param shape integer[]
---@param first? integer
---@param last? integer
---@return number
local function product(shape, first, last)
  local result = 1.0
  for axis = first or 1, last or #shape do
    result = result * shape[axis]
  end
  return result
end

---Nil if the size of some type is unknown.
---@param inputs OperatorInput[]
---@param last integer the last input that is read
---@param written number elements
---@param element_bytes? integer of each of those
---@return number?
local function traffic(inputs, last, written, element_bytes)
  local bytes = element_bytes and written * element_bytes
  for number = 1, math.min(last, #inputs) do
    assert(inputs[number].shape)
    bytes = bytes and inputs[number].bytes and bytes + inputs[number].bytes
  end
  return bytes
end

---@param at integer the place of the left matrix; a bias may come before it
---@param options? { sums_batches?: boolean, result_bytes?: integer }
---@return OperatorModel
local function matrix_product(at, options)
  options = options or {}
  return function(inputs)
    local left, right = inputs[at], inputs[at + 1]
    local a, b = left.shape, right.shape
    assert(a and b and #a > 0 and a[#a] == b[math.max(#b - 1, 1)] and (#a < 3 or a[1] == b[1]))
    local columns = #b > 1 and b[#b] or 1
    local written = product(a, options.sums_batches and 2 or 1, #a - 1) * columns
    local element_bytes = left.element_bytes and (options.result_bytes or left.element_bytes)
    return 2 * left.elements * columns, traffic(inputs, at + 1, written, element_bytes), left
  end
end

---A transposed convolution applies the weights to each element of its input, not of its output.
---@param input OperatorInput
---@param weight OperatorInput
---@param output_elements number
---@param transposed boolean
---@return number
local function convolution_flops(input, weight, output_elements, transposed)
  assert(#input.shape >= 3 and #input.shape == #weight.shape)
  return 2 * (transposed and input.elements or output_elements) * product(weight.shape, 2)
end

---@type OperatorModel
local function convolution(inputs)
  local input, weight, transposed = inputs[1], inputs[2], arguments.flag(inputs[7].value)
  local elements = 1.0 * input.shape[1] * (transposed and weight.shape[2] * inputs[9].value or weight.shape[1])
  for axis = 3, #input.shape do
    local function setting(at)
      local list = arguments.numbers(inputs[at])
      return list[#list == 1 and 1 or axis - 2]
    end
    local size, stride, padding = input.shape[axis], setting(4), setting(5)
    local reach = setting(6) * (weight.shape[axis] - 1) + 1
    size = transposed and (size - 1) * stride - 2 * padding + reach + setting(8)
      or (size + 2 * padding - reach) // stride + 1
    assert(size > 0)
    elements = elements * size
  end
  local flops = convolution_flops(input, weight, elements, transposed)
  return flops, traffic(inputs, 3, elements, input.element_bytes), input
end

---Each gradient that is asked for, of the input or of the weights, costs as much as the forward pass.
---@type OperatorModel
local function convolution_backward(inputs)
  local gradient, input, weight = inputs[1], inputs[2], inputs[3]
  local of_input, of_weight = inputs[11].value:match("^%[(%a+), (%a+),")
  local count = (arguments.flag(of_input) and 1 or 0) + (arguments.flag(of_weight) and 1 or 0)
  local flops = count * convolution_flops(input, weight, gradient.elements, arguments.flag(inputs[8].value))
  return flops, traffic(inputs, 1, count * (input.elements + weight.elements), input.element_bytes), input
end

---The backward pass has five products, one of which works the scores out again.
---@param spec { causal: integer, backward?: boolean, tokens?: integer, window?: integer } places among the inputs,
---and `tokens`, the axis along the sequence
---@return OperatorModel
local function attention(spec)
  local first, tokens = spec.backward and 2 or 1, spec.tokens or 3
  return function(inputs)
    local query, key, value = inputs[first], inputs[first + 1], inputs[first + 2]
    assert(#query.shape == 4 and #key.shape == 4 and #value.shape == 4)
    assert(not spec.window or inputs[spec.window].value == "-1" and inputs[spec.window + 1].value == "-1")
    local rows, score_width, value_width = product(query.shape, 1, 3), query.shape[4], value.shape[4]
    local pairs_of_tokens = rows * key.shape[tokens] / (arguments.flag(inputs[spec.causal].value) and 2 or 1)
    if spec.backward then
      local bytes = traffic(inputs, 5, query.elements + key.elements + value.elements, query.element_bytes)
      return 2 * pairs_of_tokens * (3 * score_width + 2 * value_width), bytes, query
    end
    local bytes = traffic(inputs, 3, rows * value_width, query.element_bytes)
    return 2 * pairs_of_tokens * (score_width + value_width), bytes, query
  end
end

---The result has the shape that the operands broadcast to. In place, it has the first one's type; else the widest.
---@param count integer operands; what follows them is a setting, or the tensor for the result
---@param in_place boolean
---@param result_bytes? integer
---@return OperatorModel
local function elementwise(count, in_place, result_bytes)
  return function(inputs)
    local sizes, widest = {}, nil
    for number = 1, math.min(count, #inputs) do
      local input = inputs[number]
      for axis, size in ipairs(input.shape) do
        local from_end = #input.shape - axis + 1
        sizes[from_end] = (sizes[from_end] or 1) == 1 and size or sizes[from_end]
      end
      local weight = #input.shape > 0 and input.element_bytes and input.element_bytes + (input.precision and 16 or 0)
      widest = weight and math.max(widest or 0, weight) or widest
    end
    local element_bytes = result_bytes or not in_place and widest and (widest - 1) % 16 + 1 or inputs[1].element_bytes
    return nil, traffic(inputs, count, product(sizes), element_bytes)
  end
end

---Reads every tensor, and writes one like the first.
---@type OperatorModel
local function normalization(inputs)
  return nil, traffic(inputs, #inputs, inputs[1].elements, inputs[1].element_bytes)
end

---Touches each of its first inputs once. The result of a reduction is small, and is left out.
---@param count integer
---@return OperatorModel
local function touches(count)
  return function(inputs)
    return nil, traffic(inputs, count, 0, inputs[1].element_bytes)
  end
end

---@type table<string, OperatorModel>
local built_in = {
  ["aten::addbmm"] = matrix_product(2, { sums_batches = true }),
  ["aten::_int_mm"] = matrix_product(1, { result_bytes = 4 }),
  ["aten::_scaled_mm"] = matrix_product(1),
  ["aten::_scaled_mm_v2"] = matrix_product(1),
  ["aten::convolution"] = convolution,
  ["aten::_convolution"] = convolution,
  ["aten::convolution_backward"] = convolution_backward,
  ["aten::_scaled_dot_product_flash_attention"] = attention { causal = 5 },
  ["aten::_scaled_dot_product_flash_attention_backward"] = attention { causal = 12, backward = true },
  ["aten::_scaled_dot_product_efficient_attention"] = attention { causal = 7 },
  ["aten::_scaled_dot_product_efficient_attention_backward"] = attention { causal = 12, backward = true },
  ["aten::_scaled_dot_product_cudnn_attention"] = attention { causal = 7 },
  ["aten::_scaled_dot_product_cudnn_attention_backward"] = attention { causal = 15, backward = true },
  ["aten::_scaled_dot_product_fused_attention_overrideable"] = attention { causal = 6 },
  ["flash_attn::_flash_attn_forward"] = attention { causal = 6, tokens = 2, window = 7 },
  ["flash_attn::_flash_attn_backward"] = attention { causal = 12, tokens = 2, window = 13, backward = true },
}

---@param names string of aten's operators
---@param model OperatorModel
---@param in_place? OperatorModel for the names with _ after them
local function add(names, model, in_place)
  for name in names:gmatch("%S+") do
    built_in["aten::" .. name], built_in["aten::" .. name .. "_"] = model, in_place
  end
end

add("mm bmm mv dot", matrix_product(1))
add("addmm baddbmm addmv _addmm_activation", matrix_product(2), matrix_product(2))
add([[abs neg exp log sqrt rsqrt reciprocal sin cos tanh erf sigmoid relu gelu silu elu leaky_relu hardtanh hardswish
  hardsigmoid softplus mish threshold clamp clamp_min clamp_max floor ceil round sign bitwise_not native_dropout]],
  elementwise(1, false), elementwise(1, true))
add([[add sub mul div pow maximum minimum remainder bitwise_and bitwise_or threshold_backward gelu_backward
  silu_backward sigmoid_backward tanh_backward hardtanh_backward hardswish_backward leaky_relu_backward
  native_dropout_backward masked_fill]], elementwise(2, false), elementwise(2, true))
add("where addcmul addcdiv lerp", elementwise(3, false), elementwise(3, true))
add("eq ne lt le gt ge logical_and logical_or", elementwise(2, false, 1))
add([[native_layer_norm native_layer_norm_backward native_group_norm native_group_norm_backward native_batch_norm
  native_batch_norm_backward cudnn_batch_norm cudnn_batch_norm_backward miopen_batch_norm miopen_batch_norm_backward
  _fused_rms_norm _fused_rms_norm_backward _softmax _log_softmax _softmax_backward_data _log_softmax_backward_data]],
  normalization)
add("sum mean prod amax amin argmax argmin var std var_mean all any linalg_vector_norm fill_ zero_", touches(1))
add("copy_", touches(2))

local own

---@param name? string an operator's
---@return OperatorModel?
function models.of(name)
  if not own then
    own = gpuan.config("operator_models") or {}
    for key, model in pairs(type(own) == "table" and own or { false }) do
      if type(key) ~= "string" or type(model) ~= "function" then
        error(('operator_models.lua: entry %s must be a function, as in ["my::op"] = function(inputs) ... end')
          :format(key), 0)
      end
    end
  end
  return own[name] or built_in[name]
end

---@param figure any
---@return boolean
local function is_figure(figure)
  return figure == nil or type(figure) == "number" and figure >= 0 and figure < 1e30
end

---Nothing if the inputs do not suit the model.
---@param name string
---@param inputs OperatorInput[]
---@return number? flops
---@return number? bytes
---@return string? precision
function models.apply(name, inputs)
  local succeeded, flops, bytes, deciding = pcall(models.of(name) --[[@as OperatorModel]], inputs)
  if not succeeded or not is_figure(flops) or not is_figure(bytes) then
    return nil
  end
  deciding = type(deciding) == "table" and deciding or inputs[1] or {}
  return flops and flops + 0.0, bytes and bytes + 0.0, deciding.precision
end

return models

#include "staging.hpp"

#include "kernels/map/formula.hpp"

namespace ostraka::detail {

Staging::Staging(const Pass& pass, const bool* in_place)
    : pass_(pass),
      in_place_(in_place),
      blend_(pass.blend.is_plain() ? nullptr
                                   : simd::find_blend(pass.formula->types[result_tensor])),
      narrowing_(pass.formula->types[result_tensor], pass.tensors[result_tensor].type) {
  for (int tensor = 0; tensor <= pass.formula->arity; ++tensor) {
    if (!in_place[tensor])
      widening_[tensor] = {pass.tensors[tensor].type, pass.formula->types[tensor]};
  }
}

void Staging::fill_buffer(int operand, const BoxShape& box) {
  const PassTensor& tensor = pass_.tensors[operand];
  std::byte* const buffer = buffers_[operand].data;
  if (tensor.holds == PassTensor::Holds::constant) {
    auto* const constant = const_cast<std::byte*>(tensor.constant.data());
    return read_block(buffer, {constant, tensor.type.bytes, box.elements(), 0, 1, 0}, {}, spare_);
  }
  if (tensor.holds == PassTensor::Holds::position) {
    return simd::fill_positions(reinterpret_cast<std::int64_t*>(buffer),
                                tensor.constant.as<std::int64_t>() + box.offsets[operand],
                                box.lanes, box.along_lanes.stride[operand], box.rows,
                                box.along_rows.stride[operand]);
  }
  read_block(buffer, block_of(operand, box), widening_[operand], spare_);
  if (tensor.conjugate)
    formula<formulas::Conj>(tensor.type).on_host(nullptr, &buffer, buffer, box.elements());
}

ValueRows Staging::stage(int operand, const BoxShape& box) {
  Staged& staged = staged_[operand];
  const bool fits = staged.lanes == box.lanes ? staged.rows >= box.rows
                                              : staged.lanes > box.lanes && box.rows == 1;
  if (staged.offset != box.offsets[operand] || !fits) {
    fill_buffer(operand, box);
    staged = {box.offsets[operand], box.lanes, box.rows};
  }
  return {buffers_[operand].data, box.lanes * pass_.formula->types[operand].bytes};
}

void Staging::evaluate(const BoxShape& box, ValueRows to) {
  const TypedFormula& formula = *pass_.formula;
  const std::byte* operands[max_tensors];
  std::int64_t strides[max_tensors], steps[max_tensors];
  bool has_gaps = false;
  bool is_dense = to.stride == box.lanes * formula.types[result_tensor].bytes;
  for (int k = 0; k < formula.arity; ++k) {
    const ValueRows values = read(k + 1, box);
    operands[k] = values.data;
    strides[k] = values.stride;
    steps[k] = in_place_[k + 1] && box.lanes > 1 ? box.along_lanes.stride[k + 1] : 1;
    has_gaps = has_gaps || steps[k] != 1;
    is_dense = is_dense && values.stride == box.lanes * formula.types[k + 1].bytes;
  }
  if (is_dense && !has_gaps)
    return formula.on_host(formula.context, operands, to.data, box.elements());
  for (std::int64_t r = 0; r < box.rows; ++r) {
    has_gaps ? formula.on_strides(operands, steps, to.data + r * to.stride, box.lanes)
             : formula.on_host(formula.context, operands, to.data + r * to.stride, box.lanes);
    for (int k = 0; k < formula.arity; ++k) operands[k] += strides[k];
  }
}

void Staging::write(const BoxShape& box, std::byte* values, bool streaming) {
  const Block result = block_of(result_tensor, box);
  if (blend_ != nullptr) {
    if (in_place_[result_tensor] && result.is_dense() && !streaming) {
      return blend_(result.data, values, result.data, box.elements(), pass_.blend);
    }
    if (pass_.blend.reads_result)
      read_block(old_result_.data, result, widening_[result_tensor], spare_);
    blend_(values, values, old_result_.data, box.elements(), pass_.blend);
  }
  write_block(result, values, narrowing_, spare_, streaming);
}

}  // namespace ostraka::detail

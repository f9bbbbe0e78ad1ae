#include "staging.hpp"

#include <cstring>

namespace ostraka::detail::math {
namespace {

/// In elements.
struct Steps {
  std::int64_t lane, row;
};

template <class To, class From>
void copy_plane(std::byte* to, Steps out, const std::byte* from, Steps in, Steps count) {
  const auto move = [&](std::int64_t target, std::int64_t source) {
    From value;
    std::memcpy(&value, from + source * std::int64_t{sizeof(From)}, sizeof(From));
    const auto converted = static_cast<To>(value);
    std::memcpy(to + target * std::int64_t{sizeof(To)}, &converted, sizeof(To));
  };
  // The inner loop follows the tensor's memory, since the buffer is in the cache anyway.
  if (count.row > count.lane || (count.row > 1 && in.row != 0 && in.row < in.lane)) {
    for (Steps* steps : {&out, &in, &count}) std::swap(steps->lane, steps->row);
  }
  for (std::int64_t r = 0; r < count.row; ++r) {
    const std::int64_t target = r * out.row, source = r * in.row;
    if (out.lane == 1 && in.lane == 1) {
      for (std::int64_t i = 0; i < count.lane; ++i) move(target + i, source + i);
    } else if (out.lane == 1 && in.lane == 0) {
      for (std::int64_t i = 0; i < count.lane; ++i) move(target + i, source);
    } else {
      for (std::int64_t i = 0; i < count.lane; ++i)
        move(target + i * out.lane, source + i * in.lane);
    }
  }
}

/// Between a tensor of this type and a buffer.
auto* plane_copier(ElementType type, bool to_buffer) {
  if (type.kind == ElementKind::float16) {
    return to_buffer ? &copy_plane<float, float16> : &copy_plane<float16, float>;
  }
  if (type.kind == ElementKind::bfloat16) {
    return to_buffer ? &copy_plane<float, bfloat16> : &copy_plane<bfloat16, float>;
  }
  if (type.bytes == 1) return &copy_plane<std::uint8_t, std::uint8_t>;
  if (type.bytes == 4) return &copy_plane<std::uint32_t, std::uint32_t>;
  if (type.bytes == 8) return &copy_plane<std::uint64_t, std::uint64_t>;
  return &copy_plane<Constant, Constant>;
}

Steps steps_of(int tensor, const Block& block) {
  return {block.along_lanes.strides.at[tensor], block.along_rows.strides.at[tensor]};
}

}  // namespace

void fill_with(std::byte* to, std::int64_t count, const Constant& value, ElementType type) {
  const auto* from = reinterpret_cast<const std::byte*>(&value);
  plane_copier(type, true)(to, {1, 0}, from, {0, 0}, {count, 1});
}

std::int64_t Staging::capacity(const Kernels& kernels) {
  std::int32_t bytes = kernels.result.bytes;
  for (int k = 0; k < kernels.arity; ++k) bytes = std::max(bytes, kernels.arguments[k].bytes);
  return buffer_bytes / bytes;
}

bool Staging::is_direct(int tensor, const Block& block) const {
  const Place& place = pass_.places[tensor];
  const Steps steps = steps_of(tensor, block);
  return place.holds == Place::Holds::memory && place.type == computed_as(place.type) &&
         (block.lanes == 1 || steps.lane == 1) && (block.rows == 1 || steps.row == block.lanes);
}

bool Staging::needs_buffers(const Block& block) const {
  for (int k = 0; k < kernels_.arity; ++k) {
    if (!is_direct(k, block)) return true;
  }
  return !pass_.blend.is_plain() || !is_direct(result_at, block);
}

void Staging::gather(int tensor, const Block& block, std::byte* to) const {
  const Place& place = pass_.places[tensor];
  const Steps steps = steps_of(tensor, block);
  if (place.holds == Place::Holds::number) {
    fill_with(to, block.elements(), place.number, place.type);
  } else if (place.holds == Place::Holds::position) {
    auto* position = reinterpret_cast<std::int64_t*>(to);
    for (std::int64_t r = 0; r < block.rows; ++r, position += block.lanes) {
      const std::int64_t first = block.offsets.at[tensor] + r * steps.row;
      for (std::int64_t i = 0, lanes = block.lanes; i < lanes; ++i) {
        position[i] = first + i * steps.lane;
      }
    }
  } else {
    plane_copier(place.type, true)(to, {1, block.lanes}, address(tensor, block.offsets), steps,
                                   {block.lanes, block.rows});
  }
}

const std::byte* Staging::read(int operand, const Block& block) {
  if (is_direct(operand, block)) return address(operand, block.offsets);
  Staged& staged = staged_[operand];
  const std::int64_t offset = block.offsets.at[operand];
  const bool fits = staged.lanes == block.lanes ? staged.rows >= block.rows
                                                : staged.lanes > block.lanes && block.rows == 1;
  if (staged.offset != offset || !fits) {
    gather(operand, block, buffers_[operand].bytes);
    staged = {offset, block.lanes, block.rows};
  }
  return buffers_[operand].bytes;
}

void Staging::evaluate(const Block& block, std::byte* values) {
  const std::byte* operands[most_operands];
  for (int k = 0; k < kernels_.arity; ++k) operands[k] = read(k, block);
  row_(operands, values, block.elements());
}

void Staging::prefetch_after(const Block& block) const {
  for (int k = 0; k < kernels_.arity; ++k) {
    if (!is_direct(k, block)) continue;
    const std::int64_t bytes = block.elements() * kernels_.arguments[k].bytes;
    const auto next = reinterpret_cast<std::uintptr_t>(address(k, block.offsets) + bytes);
    for (std::int64_t byte = 0; byte < bytes; byte += 64) {
      __builtin_prefetch(reinterpret_cast<const void*>(next + byte));
    }
  }
  asm volatile("");  // GCC drops the calls of a function that only prefetches.
}

void Staging::write(const Block& block, std::byte* values) {
  std::byte* result = address(result_at, block.offsets);
  if (blend_ != nullptr) {
    if (is_direct(result_at, block)) {
      return blend_(result, values, result, block.elements(), pass_.blend);
    }
    if (pass_.blend.adds) gather(result_at, block, old_.bytes);
    blend_(values, values, old_.bytes, block.elements(), pass_.blend);
  }
  plane_copier(pass_.places[result_at].type, false)(result, steps_of(result_at, block), values,
                                                    {1, block.lanes}, {block.lanes, block.rows});
}

}  // namespace ostraka::detail::math

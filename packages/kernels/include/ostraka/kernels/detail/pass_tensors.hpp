// What the kernels of a pass are given. `transform` compiles such kernels in the user's program.
#pragma once

#include <cstddef>
#include <cstring>
#include <ostraka/kernels/detail/device_walk.hpp>
#include <ostraka/kernels/element_kind.hpp>
#include <ostraka/sharding/reduce_op.hpp>

namespace ostraka::detail {

/// One element of any kind but opaque.
struct Constant {
  template <class T>
  OSTRAKA_INLINE T as() const {
    T value;
    memcpy(static_cast<void*>(&value), words, sizeof(T));
    return value;
  }
  const std::byte* data() const { return reinterpret_cast<const std::byte*>(words); }

  std::uint64_t words[2] = {};
};

/// An operand or the result.
struct PassTensor {
  enum class Holds : std::uint8_t {
    memory,
    constant,
    position  ///< An `int64_t`: the constant plus the offset that the tensor's strides give.
  };

  std::byte* data = nullptr;
  ElementType type{};
  Holds holds = Holds::memory;
  bool conjugate = false;
  Constant constant{};
};

/// result = alpha * value / divisor + beta * result. Factors of 1 are skipped, since a complex
/// infinity times (1, 0) has a NaN in it.
struct Blend {
  OSTRAKA_INLINE bool is_plain() const { return !has_alpha && !reads_result && divisor == 1; }

  bool has_alpha = false;
  bool reads_result = false;
  bool has_beta = false;
  Constant alpha{};
  Constant beta{};
  double divisor = 1;
};

/// A pass as a device sees it.
struct DevicePass {
  PassTensor tensors[max_tensors];
  Blend blend;
  DeviceWalk walk;  ///< The loops that the result has, and then the folded ones.
  int kept = 0;
  std::int64_t results = 1;
  std::int64_t terms = 1;  ///< Of each result.
  std::int64_t parts = 1;
  int lanes = 1;  ///< The threads that share the terms of one part.
  ReduceOp op = ReduceOp::sum;
};

/// Over contiguous elements, on the host. The result may be one of the operands.
using RowKernel = void(const void* context, const std::byte* const* operands, std::byte* result,
                       std::int64_t count);
/// The same for operands whose elements lie some `steps` apart.
using StridedKernel = void(const std::byte* const* operands, const std::int64_t* steps,
                           std::byte* result, std::int64_t count);

}  // namespace ostraka::detail

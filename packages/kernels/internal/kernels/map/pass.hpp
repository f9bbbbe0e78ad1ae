// One walk over tensors in a rank's memory: a formula at every element, whose values may be folded.
// Elementwise operations, reductions, random fills and einsum's sums and packing are all passes.
#pragma once

#include <optional>
#include <ostraka/kernels/detail/typed_formula.hpp>
#include <span>
#include <string>

#include "kernels/launch/launcher.hpp"
#include "kernels/nest/nest.hpp"
#include "kernels/types/number.hpp"

namespace ostraka::detail {

/// A bit for each dim.
using DimSet = unsigned;
constexpr bool has_dim(DimSet set, int dim) { return (set >> dim & 1U) != 0; }

/// The result may be an operand with the same strides, but overlaps none otherwise.
struct Pass {
  const TypedFormula* formula = nullptr;
  /// A 16-bit float may stand for the formula's `float`, and a real operand for a complex one.
  PassTensor tensors[max_tensors]{};
  Nest nest{};  ///< Its strides count elements.
  Blend blend{};
  /// Combines the values along the loops that do not move the result.
  std::optional<ReduceOp> fold{};
};

/// What `make_pass` takes for a tensor. Only memory has dims.
struct PassArray {
  static PassArray constant(const Number& number, ElementType type) {
    return {{nullptr, type, PassTensor::Holds::constant, false, constant_of(number, type)}};
  }
  /// The row-major number of the element among those that are folded with it.
  static PassArray position() {
    return {{nullptr, {ElementKind::int64, 8}, PassTensor::Holds::position}};
  }

  PassTensor tensor{};
  std::span<const std::int64_t> extents{};
  const std::int64_t* strides = nullptr;
};

/// Broadcasts the operands. Along the `folded` dims the result has an extent of 1, or no dims.
Pass make_pass(const TypedFormula& formula, std::span<const PassArray> operands,
               const PassArray& result, DimSet folded = 0);

/// For the partial totals of a long fold into few results. Otherwise 0.
std::int64_t scratch_bytes(const Pass& pass, bool on_device);

/// Allocates nothing, and uses the pass up. How terms are grouped depends on no number of threads.
void run_pass(const Launcher& launcher, Pass& pass, std::byte* scratch = nullptr);

/// How it would run, in a few words.
std::string describe(Pass pass, bool on_device);

}  // namespace ostraka::detail

#pragma once

#include <ostraka/kernels/detail/pass_tensors.hpp>

#include "dispatch.hpp"

namespace ostraka::detail::simd {

/// A batch of matrix products, C(m, n) from A(m, k) and B(k, n). Strides count elements.
///
/// A and C are contiguous along m. A is cut into panels of a tile's rows and B into panels of its
/// columns, which need not follow each other as they would in a plain matrix.
struct ProductBox {
  std::int64_t m, n, k, batches;
  const std::byte* a;
  std::int64_t a_k, a_panel, a_batch;
  const std::byte* b;
  std::int64_t b_k, b_n, b_panel, b_batch;
  std::byte* c;
  std::int64_t c_n, c_batch;
  const Blend& blend;  ///< It has no divisor.
};

struct ProductKernel {
  /// The part of C that is summed in registers.
  std::int64_t tile_rows, tile_columns;
  void (*multiply)(const ProductBox& box);
};

/// For a type that has arithmetic.
extern Dispatched<ProductKernel(ElementType type)> find_product;

}  // namespace ostraka::detail::simd

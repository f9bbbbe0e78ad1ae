#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>

#include "multipliers.hpp"

namespace ostraka::detail::contract {

/// A matrix as the BLAS takes it: column-major, or the transpose of that.
struct BlasForm {
  char operation;                       ///< 'N', 'T' or 'C'.
  std::int64_t rows, columns, leading;  ///< As stored.
};

/// Empty if the BLAS cannot address this tensor in place.
inline std::optional<BlasForm> blas_form(const Products& products, int tensor) {
  const auto stored = [&](char operation, const Loop& fast,
                          const Loop& slow) -> std::optional<BlasForm> {
    const std::int64_t leading = slow.extent == 1 ? fast.extent : slow.stride[tensor];
    if (fast.extent > 1 && fast.stride[tensor] != 1) return {};
    if (leading < fast.extent || leading > std::numeric_limits<int>::max()) return {};
    return BlasForm{operation, fast.extent, slow.extent, leading};
  };
  if (tensor == tensor_c) return stored('N', products.m, products.n);
  const Loop& rows = tensor == tensor_a ? products.m : products.k;
  const Loop& columns = tensor == tensor_a ? products.k : products.n;
  // The BLAS conjugates only what it transposes.
  if (products.tensors[tensor].conjugate) return stored('C', columns, rows);
  const std::optional<BlasForm> plain = stored('N', rows, columns);
  return plain ? plain : stored('T', columns, rows);
}

/// What a BLAS needs besides the products' own numbers.
struct BlasCall {
  explicit BlasCall(const Products& products)
      : a(*blas_form(products, tensor_a)),
        b(*blas_form(products, tensor_b)),
        c(*blas_form(products, tensor_c)) {
    const Blend& blend = products.blend;
    const Constant one = identity_of(products.type, ReduceOp::prod);
    alpha = blend.has_alpha ? blend.alpha : one;
    if (blend.reads_result) beta = blend.has_beta ? blend.beta : one;
  }

  BlasForm a, b, c;
  alignas(16) Constant alpha;
  alignas(16) Constant beta;
};

}  // namespace ostraka::detail::contract

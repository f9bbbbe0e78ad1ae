// Matrix products in tiles of registers, for matrices that fit the cache.
#pragma once

#include <array>

#include "update.hpp"

namespace ostraka::detail::local::OSTRAKA_ISA {

template <class T>
class ProductLoops {
 public:
  OSTRAKA_TARGET static void multiply(const Products& products, const Arguments& arguments) {
    const ProductLoops loops(products, arguments);
    const Loop batch = products.batch;
    const std::int64_t n = products.n.extent;
    const auto* a = reinterpret_cast<const Real*>(arguments.a);
    const auto* b = reinterpret_cast<const Real*>(arguments.b);
    auto* c = reinterpret_cast<Real*>(arguments.c);
    for (std::int64_t left = batch.extent; left > 0; --left) {
      std::int64_t j = 0;
      for (; j + 4 <= n; j += 4) loops.template columns<4>(a, b, c, j);
      for (; j + 2 <= n; j += 2) loops.template columns<2>(a, b, c, j);
      if (j < n) loops.template columns<1>(a, b, c, j);
      a += batch.stride[tensor_a] * T::parts;
      b += batch.stride[tensor_b] * T::parts;
      c += batch.stride[tensor_c] * T::parts;
    }
  }

 private:
  using Real = typename T::Real;
  static constexpr int width = T::lanes;

  OSTRAKA_VECTOR_INLINE ProductLoops(const Products& products, const Arguments& arguments)
      : m_(products.m.extent),
        k_(products.k.extent),
        a_along_k_(products.k.stride[tensor_a] * T::parts),
        b_along_k_(products.k.stride[tensor_b] * T::parts),
        b_along_n_(products.n.stride[tensor_b] * T::parts),
        c_along_n_(products.n.stride[tensor_c] * T::parts),
        update_(arguments) {}

  /// `Packs` packs of N rows, by `Columns` columns.
  template <int N, int Packs, int Columns>
  OSTRAKA_VECTOR_INLINE void tile(const Real* a, const Real* b, Real* c) const {
    using P = Pack<T, N>;
    std::array<P, Packs * Columns> sums;
    for (P& sum : sums) sum = P::of(0, 0);
    for (std::int64_t k = k_; k > 0; --k, a += a_along_k_, b += b_along_k_) {
      for (int s = 0; s < Packs * Columns; ++s) {
        sums[s] = sums[s].plus_product(P::load(a + s % Packs * N * T::parts),
                                       P::repeat(b + s / Packs * b_along_n_));
      }
    }
    OSTRAKA_UNROLL
    for (int s = 0; s < Packs * Columns; ++s) {
      update_.contiguous(sums[s], c + s % Packs * N * T::parts + s / Packs * c_along_n_);
    }
  }

  template <int Columns>
  OSTRAKA_VECTOR_INLINE void columns(const Real* a, const Real* b, Real* c, std::int64_t j) const {
    b += j * b_along_n_;
    c += j * c_along_n_;
    std::int64_t i = 0;
    for (; i + 2 * width <= m_; i += 2 * width) {
      tile<width, 2, Columns>(a + i * T::parts, b, c + i * T::parts);
    }
    last_rows<width, Columns>(a + i * T::parts, b, c + i * T::parts, m_ - i);
  }

  /// Fewer than 2 N rows, in ever narrower packs.
  template <int N, int Columns>
  OSTRAKA_VECTOR_INLINE void last_rows(const Real* a, const Real* b, Real* c,
                                       std::int64_t rows) const {
    const std::int64_t taken = rows & N;
    if (taken != 0) tile<N, 1, Columns>(a, b, c);
    if constexpr (N > 1) {
      if (rows == taken) return;
      last_rows<N / 2, Columns>(a + taken * T::parts, b, c + taken * T::parts, rows - taken);
    }
  }

  std::int64_t m_, k_, a_along_k_, b_along_k_, b_along_n_, c_along_n_;
  Update<T> update_;
};

}  // namespace ostraka::detail::local::OSTRAKA_ISA

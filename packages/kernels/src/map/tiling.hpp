#pragma once

#include "kernels/map/formula.hpp"
#include "kernels/map/pass.hpp"
#include "simd/fold.hpp"

namespace ostraka::detail {

template <class Definition>
bool has_formula(const Pass& pass) {
  const ElementKind kind = pass.formula->types[result_tensor].kind;
  return pass.formula == &formula<Definition>().by_kind[static_cast<int>(kind)];
}

/// The loop along which a tensor moves least. The pass has one or more.
inline const Loop& fastest_loop(const Pass& pass, int tensor) {
  return *std::ranges::min_element(pass.nest, {},
                                   [&](const Loop& loop) { return loop.remoteness(tensor); });
}

/// The tensor whose memory order a pass follows.
int largest_tensor(const Pass& pass);

/// Whether a tensor's memory holds the values that the formula takes.
inline bool is_usable_as_it_is(const Pass& pass, int tensor) {
  const PassTensor& own = pass.tensors[tensor];
  return own.holds == PassTensor::Holds::memory && own.type == pass.formula->types[tensor] &&
         !own.conjugate;
}

/// Whether the result is large enough to be written past the cache, and is not read on the way.
bool may_stream(const Pass& pass);

/// The loop to pair with the lanes in a box: the first of `loops` that half fills a call with them,
/// or else the longest. `lanes` may be among them.
int choose_partner(const Nest& loops, const Loop& lanes);

/// How the host cuts a pass into boxes. A box is rows of terms of lanes, which are the steps of
/// three loops. Vectors run along the lanes.
struct Tiling {
  /// It may swap the two operands of a product.
  Tiling(Pass& pass, std::int64_t threads);

  const Loop& lanes() const { return (lanes_are_folded ? folded : kept)[lanes_at]; }
  const Loop& terms() const { return folded[terms_at]; }
  const Loop& rows() const { return kept[rows_at]; }

  Nest kept, folded;
  bool lanes_are_folded = false;
  int lanes_at = 0, terms_at = 0, rows_at = 0;

  /// The fold kernel takes the operands themselves, since the formula is a copy or a product.
  bool fused = false;
  simd::Weights weights = simd::Weights::none;
  /// Whether a tensor is used where it lies, and not through a buffer.
  bool in_place[max_tensors] = {};
  /// While the result is streamed, the large operands that are used where they lie.
  bool prefetched[max_tensors] = {};
  /// A buffer has two dims: the lanes, and the terms or else the rows. The third has boxes of 1.
  bool buffers_terms = false;
  bool transposes = false;
  bool streams = false;

 private:
  void choose_loops(const Pass& pass);
  void choose_access(Pass& pass);
  void choose_blocks(const Pass& pass);
  void keep_slabs_in_cache(const Pass& pass);
};

}  // namespace ostraka::detail

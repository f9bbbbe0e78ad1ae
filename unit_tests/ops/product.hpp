#pragma once

#include "dense.hpp"

namespace ostraka::test {

/// Two numbered matrices, and their product by the serial reference.
struct Product {
  static constexpr const char* text = "ik,kj->ij";

  Product(const Mesh& mesh, const PlacementSpec& of_a, const PlacementSpec& of_b,
          std::int64_t m = 9, std::int64_t k = 10, std::int64_t n = 7)
      : a(spread(numbered({m, k}, 0), mesh, of_a, {}, "a")),
        b(spread(numbered({k, n}, 1), mesh, of_b, {}, "b")),
        expected(reference_einsum(text, {numbered({m, k}, 0), numbered({k, n}, 1)})) {}

  AnyShardedView output(const PlacementSpec& placements) const {
    return spread(numbered(expected.shape, 2), a.mesh(), placements, {}, "c");
  }
  bool is(const AnyShardedView& c) const { return relative_error(collect(c), expected) == 0; }

  AnyShardedView a;
  AnyShardedView b;
  Dense expected;
};

}  // namespace ostraka::test

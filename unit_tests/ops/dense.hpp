#pragma once

// Whole tensors in plain memory, and the slow and obvious einsum on them.

#include <complex>
#include <ostraka/ostraka.hpp>
#include <string>
#include <support/reference.hpp>
#include <support/world.hpp>
#include <vector>

namespace ostraka::test {

using Number = std::complex<double>;

struct Dense {
  Indices shape;
  std::vector<Number> values;  ///< Row-major.
};

/// Operand number `k` of the conformance vectors; with `complex`, it gets imaginary parts too.
Dense numbered(const Indices& shape, int k, bool complex = false);
Dense conjugated(Dense tensor);
/// One loop over every combination of the labels' indices.
Dense reference_einsum(const std::string& expression, const std::vector<Dense>& operands);
/// The largest difference, over the largest value if that is above 1. Infinite for a NaN.
double relative_error(const Dense& actual, const Dense& expected);

struct Storage {
  ElementType type = element_type_of<double>;
  Order order{};
  int padding = 0;  ///< Added to every extent of the piece's memory.
  bool node_shared = false;
};

/// In the default memory space. Under a `P`, the ranks get different terms.
AnyShardedView spread(const Dense& whole, const Mesh& mesh, const PlacementSpec& placements,
                      const Storage& storage = {}, const std::string& label = "spread");
/// Collective over the mesh, and each member reads its own copy.
Dense collect(const AnyShardedView& view);

/// The elements that all ranks receive during a call.
template <class Call>
std::int64_t received_during(const Mesh& mesh, const Call& call, std::int64_t element_bytes = 8) {
  const std::int64_t before = mesh.traffic().bytes_received;
  call();
  return sum_over_world(mesh.traffic().bytes_received - before) / element_bytes;
}

}  // namespace ostraka::test

#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

namespace ostraka {

/// The optional last argument of `einsum`.
struct EinsumOptions {
  /// The pairs to contract, as in NumPy's `einsum_path`: each names two positions in the list of
  /// operands, which leave the list, and their product joins its end. Empty picks the cheapest.
  std::vector<std::pair<int, int>> order{};
  /// The most bytes of intermediates and panels on one rank. It is kept by working through a label
  /// in slices; a call that cannot keep it throws before it allocates anything.
  std::optional<std::int64_t> memory_limit{};

  friend bool operator==(const EinsumOptions&, const EinsumOptions&) = default;
};

}  // namespace ostraka

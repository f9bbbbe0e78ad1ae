// The text of an einsum, before it meets any shapes.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ostraka::detail {

/// The subscripts of one tensor.
struct TensorSubscripts {
  /// With the last `dims` of the `all_dims` ellipsis labels in the place of its ellipsis.
  std::vector<int> expanded(int dims, int all_dims) const;

  std::vector<int> labels;
  std::optional<int> ellipsis;  ///< How many labels come before it.
};

struct Subscripts {
  std::vector<TensorSubscripts> inputs{1};
  std::optional<TensorSubscripts> output;
  std::vector<std::string> symbols;  ///< As in a `DimRule`.
};

/// A label is a letter, or any UTF-8 character from U+00C0 on. Throws `ParseError`.
Subscripts read_subscripts(std::string_view text);

}  // namespace ostraka::detail

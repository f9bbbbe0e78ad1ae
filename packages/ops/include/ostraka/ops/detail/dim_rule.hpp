#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace ostraka::detail {

inline constexpr int max_operands = 64;
inline constexpr int max_labels = 64;

using Extents = std::vector<std::int64_t>;

/// How the dims of an operation's result relate to those of its inputs. Dims with one label run
/// together, and a label that the result lacks is summed over.
struct DimRule {
  struct Dim {
    int label = 0;
    bool broadcast = false;  ///< Its extent is 1 and its label's is not, so it cannot carry a cut.
  };

  Extents result_shape() const {
    Extents shape;
    for (const int label : result) shape.push_back(extents[label]);
    return shape;
  }

  std::vector<std::vector<Dim>> inputs;
  std::vector<int> result;
  std::array<std::int64_t, max_labels> extents{};
};

/// Which inputs may stay `P(sum)` or `P(avg)` along a mesh axis, so that the result is too.
enum class Linearity {
  none,           ///< All are reduced first.
  in_each,        ///< Any one, if the others are `R` there: a product.
  in_all_at_once  ///< All or none: a sum.
};

}  // namespace ostraka::detail

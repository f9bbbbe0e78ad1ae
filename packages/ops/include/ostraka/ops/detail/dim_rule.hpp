#pragma once

#include <array>
#include <cstdint>
#include <ostraka/sharding/reduce_op.hpp>
#include <span>
#include <string>
#include <vector>

namespace ostraka::detail {

inline constexpr int max_operands = 64;
inline constexpr int max_labels = 128;

using Extents = std::vector<std::int64_t>;

/// How the dims of an operation's result relate to those of its inputs. Dims with one label run
/// together, and a label that the result lacks is reduced over, unless it is coupled or regrouped.
struct DimRule {
  struct Dim {
    int label = 0;
    bool broadcast = false;  ///< Its extent is 1 and its label's is not, so it cannot carry a cut.
  };

  /// The labels `from` and the labels `to` count through the same elements, each list row-major.
  /// A label in `from` that no input has repeats them.
  struct Regrouping {
    std::vector<int> from;
    std::vector<int> to;
  };

  bool is_coupled(int label) const { return label < 64 && (coupled >> label & 1U) != 0; }

  Extents result_shape() const {
    Extents shape;
    for (const int label : result) shape.push_back(extents[label]);
    return shape;
  }

  std::vector<std::vector<Dim>> inputs;
  std::vector<int> result;
  std::array<std::int64_t, max_labels> extents{};
  ReduceOp reduction = ReduceOp::sum;
  /// A bit for each label that cannot be cut without communication: the dim of a softmax, say.
  /// Only einsum has more than 64 labels, and it couples none.
  std::uint64_t coupled = 0;
  /// Those of them whose rows are fetched or added by index, so that their cuts can stay.
  std::uint64_t indexed = 0;
  std::vector<Regrouping> regroupings{};
  /// By label, the character of each that an einsum spells beyond ASCII. It may be short or empty.
  std::vector<std::string> symbols{};
};

/// Which inputs may stay `P` along a mesh axis, so that the result is too.
enum class Linearity {
  none,           ///< All are reduced first.
  in_each,        ///< Any one, if the others are `R` there: a product.
  in_all_at_once  ///< All or none: a sum.
};

}  // namespace ostraka::detail

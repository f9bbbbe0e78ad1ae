#pragma once

#include <ostraka/view/redistribution.hpp>
#include <span>
#include <vector>

namespace ostraka::detail::moe {

/// Adds up numbers about the parts into which a mesh cuts a batch. Ranks that hold copies of a part
/// count once. Its calls are collective, and allocate only for a length that is new.
class TokenGroup {
 public:
  TokenGroup() = default;
  /// The placements cut the tokens into consecutive parts.
  TokenGroup(const Mesh& mesh, const Sharding& tokens);

  /// Whether it serves these parts too, whatever their sizes.
  bool fits(const Mesh& mesh, const Sharding& tokens) const;

  /// Plans now for a `sum` and a `sum_earlier` of so many numbers. Local.
  void reserve(std::int64_t summed, std::int64_t summed_earlier);

  /// Each number becomes its sum over all parts. Returns whether `flag` is set on any rank.
  bool sum(std::span<double> numbers, bool flag = false);
  /// Each number becomes its sum over the parts before this rank's.
  void sum_earlier(std::span<double> numbers);

 private:
  struct Exchange {
    AnyShardedView mine;
    AnyShardedView all;
    Redistribution move;
  };

  Exchange& exchange(std::vector<Exchange>& made, std::int64_t rows, std::int64_t length,
                     const std::vector<Placement>& from);

  Mesh mesh_;
  std::vector<Placement> by_part_;
  std::vector<Placement> as_terms_;
  std::int64_t parts_ = 1;
  std::int64_t part_ = 0;
  bool is_first_copy_ = true;
  std::vector<Exchange> sums_;
  std::vector<Exchange> gathers_;
};

}  // namespace ostraka::detail::moe

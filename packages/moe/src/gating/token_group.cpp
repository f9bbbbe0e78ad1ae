#include "token_group.hpp"

#include <algorithm>

namespace ostraka::detail::moe {

TokenGroup::TokenGroup(const Mesh& mesh, const Sharding& tokens)
    : mesh_(mesh), by_part_(mesh.shape().axes()), as_terms_(mesh.shape().axes(), Partial()) {
  for (int axis = 0; axis < mesh.shape().axes(); ++axis) {
    if (tokens.placements()[axis].is_cut()) {
      by_part_[axis] = Shard(0);
      parts_ *= mesh.size(axis);
      part_ = part_ * mesh.size(axis) + mesh.coordinate(axis);
    } else if (mesh.coordinate(axis) > 0) {
      is_first_copy_ = false;
    }
  }
}

bool TokenGroup::fits(const Mesh& mesh, const Sharding& tokens) const {
  return mesh == mesh_ && std::ranges::equal(by_part_, tokens.placements(), {}, &Placement::is_cut,
                                             &Placement::is_cut);
}

TokenGroup::Exchange& TokenGroup::exchange(std::vector<Exchange>& made, std::int64_t rows,
                                           std::int64_t length,
                                           const std::vector<Placement>& from) {
  for (Exchange& known : made) {
    if (known.all.extent(1) == length) return known;
  }
  const auto table = [&](const std::vector<Placement>& placements) {
    return AnyShardedView("ostraka::gating", mesh_, {rows, length}, placements,
                          element_type_of<double>, {Space::host, Order::right(2)});
  };
  const AnyShardedView mine = table(from), all = table(std::vector<Placement>(from.size()));
  return made.emplace_back(Exchange{mine, all, Redistribution(mine, all)});
}

void TokenGroup::reserve(std::int64_t summed, std::int64_t summed_earlier) {
  exchange(sums_, 1, summed + 1, as_terms_);
  exchange(gathers_, parts_, summed_earlier, by_part_);
}

bool TokenGroup::sum(std::span<double> numbers, bool flag) {
  const std::int64_t count = std::ssize(numbers);
  const Exchange& tables = exchange(sums_, 1, count + 1, as_terms_);
  auto* terms = static_cast<double*>(tables.mine.data());
  for (std::int64_t i = 0; i < count; ++i) terms[i] = is_first_copy_ ? numbers[i] : 0;
  terms[count] = flag ? 1 : 0;
  tables.move(Kokkos::DefaultHostExecutionSpace(), tables.mine, tables.all);
  const auto* totals = static_cast<const double*>(tables.all.data());
  std::copy_n(totals, count, numbers.begin());
  return totals[count] > 0;
}

void TokenGroup::sum_earlier(std::span<double> numbers) {
  const Exchange& tables = exchange(gathers_, parts_, std::ssize(numbers), by_part_);
  std::ranges::copy(numbers, static_cast<double*>(tables.mine.data()));
  tables.move(Kokkos::DefaultHostExecutionSpace(), tables.mine, tables.all);
  std::ranges::fill(numbers, 0);
  const auto* next = static_cast<const double*>(tables.all.data());
  for (std::int64_t part = 0; part < part_; ++part) {
    for (double& number : numbers) number += *next++;
  }
}

}  // namespace ostraka::detail::moe

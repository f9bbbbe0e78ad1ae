#include "reshaping.hpp"

#include <algorithm>
#include <ostraka/sharding/detail/arithmetic.hpp>

namespace ostraka::detail::shapes {
namespace {

using Span = std::span<const std::int64_t>;
using Counts = std::pair<std::size_t, std::size_t>;

std::size_t leading_ones(Span extents) {
  return std::ranges::find_if(extents, [](std::int64_t extent) { return extent != 1; }) -
         extents.begin();
}

/// How many dims of each shape the first group has.
Counts first_group(Span from, Span to) {
  if (product(from) == 0) {
    const bool is_kept = from[0] == to[0] && product(from.subspan(1)) == product(to.subspan(1));
    return is_kept ? Counts(1, 1) : Counts(from.size(), to.size());
  }
  const Counts ones(leading_ones(from), leading_ones(to));
  if (ones.first > 0 && ones.second > 0) return ones.first == ones.second ? Counts(1, 1) : ones;
  if (ones.first > 0) return {1, 0};
  if (ones.second > 0) return {0, 1};
  Counts counts(1, 1);
  for (std::int64_t left = from[0], right = to[0]; left != right;) {
    left < right ? left *= from[counts.first++] : right *= to[counts.second++];
  }
  return counts;
}

}  // namespace

std::int64_t product(Span extents) {
  std::int64_t all = 1;
  for (const std::int64_t extent : extents) all = saturating_multiply(all, extent);
  return all;
}

Reshaping Reshaping::between(const Extents& from, const Extents& to) {
  Reshaping reshaping;
  while (reshaping.from.size() < from.size() || reshaping.to.size() < to.size()) {
    const Span from_rest = Span(from).subspan(reshaping.from.size());
    const Span to_rest = Span(to).subspan(reshaping.to.size());
    const Counts counts = first_group(from_rest, to_rest);
    reshaping.add(from_rest.first(counts.first), to_rest.first(counts.second));
  }
  return reshaping;
}

void Reshaping::add(Span from_extents, Span to_extents) {
  Group& group = groups.emplace_back();
  group.from = static_cast<int>(from.size());
  group.to = static_cast<int>(to.size());
  for (const std::int64_t extent : from_extents) from.push_back(extent);
  for (const std::int64_t extent : to_extents) to.push_back(extent);
  group.from_end = static_cast<int>(from.size());
  group.to_end = static_cast<int>(to.size());
}

const Reshaping::Group& Reshaping::group_of(int from_dim) const {
  return *std::ranges::find_if(groups, [&](const Group& one) { return from_dim < one.from_end; });
}

Reshaping Reshaping::inverse() const {
  Reshaping back{to, from, groups};
  for (Group& group : back.groups) group = {group.to, group.to_end, group.from, group.from_end};
  return back;
}

Reshaping Reshaping::merged() const {
  Reshaping merging;
  for (const Group& group : groups) {
    const Span extents = Span(from).subspan(group.from, group.from_end - group.from);
    const std::int64_t all = product(extents);
    merging.add(extents, {&all, extents.empty() || group.to == group.to_end ? 0U : 1U});
  }
  return merging;
}

DimRule Reshaping::dim_rule() const {
  DimRule rule;
  rule.inputs.resize(1);
  int labels = 0;
  for (const Group& group : groups) {
    DimRule::Regrouping regrouping;
    for (int dim = group.from; dim < group.from_end; ++dim) {
      rule.extents[labels] = from[dim];
      rule.inputs[0].push_back({labels});
      regrouping.from.push_back(labels++);
    }
    if (group.keeps_dim()) {
      rule.result.push_back(labels - 1);
      continue;
    }
    for (int dim = group.to; dim < group.to_end; ++dim) {
      rule.extents[labels] = to[dim];
      rule.result.push_back(labels);
      regrouping.to.push_back(labels++);
    }
    rule.regroupings.push_back(std::move(regrouping));
  }
  return rule;
}

}  // namespace ostraka::detail::shapes

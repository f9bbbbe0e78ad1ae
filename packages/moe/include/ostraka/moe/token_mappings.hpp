/// @file
/// Joining and sharing out the tokens of tensor-parallel ranks. Both keep the global tensor and
/// change its placement along one axis, and each is the other's gradient. Both are collective, and
/// return `x` itself if the axis is absent, has size 1, or has that placement already. What does
/// not fit is a `ShardingError`.
#pragma once

#include <ostraka/ops/value.hpp>
#include <ostraka/view/redistribute.hpp>
#include <string_view>

namespace ostraka {
namespace detail::moe {

enum class TokenMapping { gather, drop };

AnyShardedView map_tokens(const Execution& exec, TokenMapping mapping, const AnyShardedView& x,
                          std::string_view axis, Integer dim);

}  // namespace detail::moe

/// Joins the parts into which the axis cuts `dim`, so that it holds copies.
template <detail::ExecutionSpace Exec, detail::Sharded Tokens>
detail::ResultFor<Tokens> gather_tokens(const Exec& exec, const Tokens& x, std::string_view axis,
                                        detail::Integer dim = 0) {
  return detail::moe::map_tokens(exec, detail::moe::TokenMapping::gather, x, axis, dim);
}
template <detail::Sharded Tokens>
detail::ResultFor<Tokens> gather_tokens(const Tokens& x, std::string_view axis,
                                        detail::Integer dim = 0) {
  return detail::moe::map_tokens({}, detail::moe::TokenMapping::gather, x, axis, dim);
}
Value gather_tokens(const Value& x, std::string_view axis, detail::Integer dim = 0);

/// Keeps this rank's share of `dim`, as `S(dim)` gives it. From copies it sends nothing, unless a
/// later axis cuts that dim.
template <detail::ExecutionSpace Exec, detail::Sharded Tokens>
detail::ResultFor<Tokens> drop_tokens(const Exec& exec, const Tokens& x, std::string_view axis,
                                      detail::Integer dim = 0) {
  return detail::moe::map_tokens(exec, detail::moe::TokenMapping::drop, x, axis, dim);
}
template <detail::Sharded Tokens>
detail::ResultFor<Tokens> drop_tokens(const Tokens& x, std::string_view axis,
                                      detail::Integer dim = 0) {
  return detail::moe::map_tokens({}, detail::moe::TokenMapping::drop, x, axis, dim);
}
Value drop_tokens(const Value& x, std::string_view axis, detail::Integer dim = 0);

}  // namespace ostraka

/// @file
/// Random fills. An element's value depends on the seed, the element type and its row-major
/// position in the global tensor alone. Under `P` it is the terms' reduction that has this value,
/// and given `terms(view)`, each term. Local. Elements or arguments that do not fit are a
/// `ShardingError`.
#pragma once

#include <cstdint>
#include <ostraka/kernels/detail/execution.hpp>
#include <ostraka/view/any_sharded_view.hpp>

namespace ostraka {
namespace detail {

void run_fill_uniform(const Execution& exec, const AnyShardedView& view, std::uint64_t seed,
                      double low, double high);
void run_fill_normal(const Execution& exec, const AnyShardedView& view, std::uint64_t seed,
                     double mean, double deviation);

}  // namespace detail

/// Uniform in [low, high). So is each part of a complex number.
template <detail::ExecutionSpace Exec>
void fill_uniform(const Exec& exec, const AnyShardedView& view, std::uint64_t seed, double low = 0,
                  double high = 1) {
  detail::run_fill_uniform(exec, view, seed, low, high);
}
void fill_uniform(const AnyShardedView& view, std::uint64_t seed, double low = 0, double high = 1);

/// Normal, with this mean and standard deviation. Each part of a complex number has half of the
/// variance.
template <detail::ExecutionSpace Exec>
void fill_normal(const Exec& exec, const AnyShardedView& view, std::uint64_t seed, double mean = 0,
                 double deviation = 1) {
  detail::run_fill_normal(exec, view, seed, mean, deviation);
}
void fill_normal(const AnyShardedView& view, std::uint64_t seed, double mean = 0,
                 double deviation = 1);

}  // namespace ostraka

// Calls whose time should grow only with the logarithm of the ranks. The size counts a rank's
// doubles.
#include <ostraka/io/checkpoint.hpp>
#include <ostraka/io/load.hpp>
#include <ostraka/ops/reductions.hpp>
#include <ostraka/view/for_each.hpp>

#include "race.hpp"

namespace simulated {
namespace {

ostraka::ShardedView<double*> ones(int count) {
  const ostraka::ShardedView<double*> u("u", {MPI_COMM_WORLD, "ranks=-1"},
                                        {std::int64_t{count} * world_size()}, "S(0)");
  fill(u, 1);
  return u;
}

Contest total(int count) {
  return {[u = ones(count)] { require(sum(u).item() == double(u.extent(0)), "a sum is wrong"); },
          {}};
}

/// Files take no simulated time, so this is the ranks' agreeing alone.
Contest save(int count) {
  return {[u = ones(count)] { ostraka::save_checkpoint("checkpoint", {u}); }, {}};
}

Contest load(int count) {
  const auto u = ones(count);
  ostraka::save_checkpoint("checkpoint", {u});
  return {[u] { ostraka::load("checkpoint", u.mesh(), "S(0)"); }, {}};
}

}  // namespace

Rows growth_rows() { return {{"sum", total}, {"save", save}, {"load", load}}; }

}  // namespace simulated

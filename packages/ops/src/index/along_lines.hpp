// What `cumsum` and `topk` share: ranks that cut a line pass on what they have found, in a round
// for each factor of 2 in their number.
#pragma once

#include "call_work.hpp"
#include "kernels/reduce/lines.hpp"
#include "sharding/balance.hpp"
#include "sharding/sharding_state.hpp"
#include "view/rows/row_exchange.hpp"

namespace ostraka::detail::indexing {

struct LineCuts {
  LineCuts(const Sharding& input, int line_dim)
      : sharding(input), dim(line_dim), axes(state_of(input).cutting_axes[dim]) {}

  Lines lines(const PieceCall& call) const {
    return {math::array_of(*call.inputs[0]), math::array_of(call.result), dim};
  }

  std::vector<ImplicitMove> exchanges(std::int64_t bytes_of_line) const {
    if (axes == 0 || sharding.elements() == 0) return {};
    const auto rounds = static_cast<std::int64_t>(
        std::bit_width(unsigned(state_of(sharding).grid.count(axes) - 1)));
    return {{.of = ImplicitMove::Of::statistics,
             .from = sharding,
             .to = with_placement(sharding, axes, Replicate()),
             .most_received =
                 most_elements(sharding) / longest_extent(sharding, dim) * bytes_of_line * rounds}};
  }

  Sharding sharding;
  int dim;
  Axes axes;
};

struct LineWork {
  LineWork(const LineCuts& cuts, const PieceCall& call, bool is_kept)
      : buffers(scratch_for_kernels(math::runs_on_device(call))) {
    if (cuts.axes == 0) return;
    exchange.emplace(RowGroup(call.result.mesh(), cuts.axes), call.operation.name(),
                     math::runs_on_device(call), is_kept);
  }

  ScratchBuffer buffers;
  std::optional<RowExchange> exchange;
};

}  // namespace ostraka::detail::indexing

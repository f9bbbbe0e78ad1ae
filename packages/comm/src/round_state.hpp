#pragma once

#include <algorithm>
#include <ostraka/comm/detail/context.hpp>
#include <ostraka/comm/detail/transfer.hpp>

namespace ostraka::detail {

/// What the senders and receivers of a transfer's current round share.
struct RoundState {
  Context& context;
  TransferOptions options;
  TransferRun run{};
  RoundForm form{};
  std::int64_t chunk_bytes = 0;  ///< Of MPI messages.
  int messages = 0;
  /// Whether MPI may have read a message from its sender's memory long after it was posted.
  bool read_late = false;

  /// The whole units that fit, and at least one.
  std::int64_t whole_units(std::int64_t bytes) const {
    const bool power_of_two = (form.unit & (form.unit - 1)) == 0;
    return std::max(form.unit, power_of_two ? bytes & -form.unit : bytes - bytes % form.unit);
  }

  void count(std::int64_t Traffic::*counter, int peer, std::int64_t amount) const {
    if (peer == context.rank()) return;
    for (Traffic* traffic : run.traffic) {
      if (traffic != nullptr) traffic->*counter += amount;
    }
  }
};

}  // namespace ostraka::detail

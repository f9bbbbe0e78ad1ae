#pragma once

#include <ostraka/comm/detail/payload.hpp>
#include <ostraka/sharding/error.hpp>

namespace ostraka::detail::experts {

/// What all messages of token routing share: they are never lent, and their note names the call.
class NotedPayload : public Payload {
 protected:
  static void require_note(const Arrival& arrival, std::uint32_t note) {
    if (arrival.note == note) return;
    throw CommError("rank " + std::to_string(arrival.peer) + " made another call or passed " +
                    "another batch; OSTRAKA_CHECK=1 tells which");
  }

 private:
  bool lend(std::span<std::byte> /*loan*/) override { return false; }
  bool can_borrow(const Arrival& /*offer*/) override { return false; }
};

}  // namespace ostraka::detail::experts

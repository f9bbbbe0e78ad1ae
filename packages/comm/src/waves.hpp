#pragma once

#include <ostraka/comm/detail/stream_transfer.hpp>

#include "round_state.hpp"

namespace ostraka::detail {

/// Puts a round on a stream in waves: one kernel packs a chunk of each message, one call moves
/// them, and one kernel unpacks them. Both ends of a chunk have it in the same wave.
class StreamTransfer::Waves {
 public:
  /// The memory that chunks are packed in, for each direction.
  struct Lanes {
    std::byte* sends;
    std::byte* receives;
    std::int64_t bytes;
  };

  explicit Waves(const std::vector<RoundPeers>& rounds);

  void run_round(const RoundState& state, const RoundPeers& peers, int members, const Lanes& lanes,
                 Stream stream);
  void run_collective(const RoundState& state, const CollectiveCall& call, const Lanes& lanes,
                      Stream stream);

 private:
  /// The chunks at one offset, between ranks that are a certain distance apart.
  struct Wave {
    std::int64_t offset;
    std::int64_t chunk;
    int band;
    int band_width;
  };

  void run_wave(const RoundState& state, const RoundPeers& peers, const Wave& wave,
                const Lanes& lanes, Stream stream);

  std::vector<StreamMessage> sends_;
  std::vector<StreamMessage> receives_;
  std::vector<Arrival> terms_;
  std::vector<int> bands_;
};

}  // namespace ostraka::detail

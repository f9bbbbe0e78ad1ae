#pragma once

#include "round_state.hpp"
#include "stream_run.hpp"

namespace ostraka::detail {

/// Puts a round on a stream in waves: one kernel packs a chunk of each message, one call moves
/// them, and one kernel unpacks them. Both ends of a chunk have it in the same wave.
class StreamTransfer::Waves {
 public:
  /// What the rounds of one run share.
  struct Start {
    const RoundState& state;
    StreamRun& run;
    const Seals& seals;
    Lanes lanes;
    Stream stream;
  };

  Waves(const Context& context, RankList members);
  void reserve(int most_peers);

  void run_round(const Start& start, const StreamRound& round, int number);

  // In collective_waves.cpp.
  /// The members after and before this rank, by direction.
  std::array<int, 2> ring(const CollectiveCall& call) const;
  void run_collective(const Start& start, const CollectiveCall& call, bool is_whole);

 private:
  /// A message that is not empty. Those of one band are between ranks a similar distance apart.
  struct Entry {
    int band;
    Direction direction;
    int index;
    std::span<const int> peers;  ///< The receiver, or the sender of each term.
    Message message;
  };

  /// The chunks of one band at one offset.
  struct Wave {
    std::span<const Entry> entries;
    std::int64_t offset;
    std::int64_t chunk;
    int round;

    std::int64_t bytes_of(const Entry& entry) const {
      return std::min(chunk, entry.message.bytes - offset);
    }
  };

  /// When a lane holds so many at once.
  static std::int64_t chunk_for(const Start& start, int chunks);

  void list_entries(const Start& start, const StreamRound& round, int band_width);
  void run_wave(const Start& start, const Wave& wave);
  void add_seals(const Start& start, const Wave& wave);
  void add_chunks(const Start& start, const Wave& wave);

  int me_;
  RankList members_;
  std::vector<Entry> entries_;
  // By direction.
  std::array<std::vector<StreamMessage>, 2> messages_;
  std::array<std::vector<std::uint64_t>, 2> seals_;
  std::vector<Arrival> terms_;
};

}  // namespace ostraka::detail

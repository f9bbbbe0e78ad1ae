#pragma once

#include "comm/seals.hpp"
#include "comm/stream_transport.hpp"
#include "comm/transfer.hpp"

namespace ostraka::detail {

class StreamRun;

struct StreamRound {
  RoundPeers peers;
  Reach reach;
};

/// A transfer that is put on a stream whole, through the context's stream transport, without
/// waiting for it. The payload's kernels must be on that stream, and its `flush` only start them.
/// Messages have no envelopes to name a format. All ranks must start their transfers in one order.
class StreamTransfer {
 public:
  /// The memory that chunks are packed in, for each direction.
  struct Lanes {
    std::byte* sends = nullptr;
    std::byte* receives = nullptr;
    std::int64_t bytes = 0;
  };

  /// Distances are measured in `members`, which holds all ranks that take part.
  StreamTransfer(Context& context, std::vector<StreamRound> rounds, RankList members);
  StreamTransfer(const StreamTransfer&) = delete;
  StreamTransfer& operator=(const StreamTransfer&) = delete;
  ~StreamTransfer();

  /// Gives each round other peers, in memory that is kept. It must not be open.
  void set_peers(const std::vector<RoundPeers>& rounds);
  /// How many seals it has in either direction at once.
  int most_seals() const;

  /// Orders `later` after the work that is on `earlier` now.
  void order(Stream earlier, Stream later);
  /// Orders the stream after the process's previous transfer, whose workspace this one takes over.
  /// Comes before anything is put on the stream. It must not be open.
  void prepare(Stream stream);
  /// Puts the rounds on the stream or, if `call` is not null, that collective as round 0. With
  /// `whole`, which takes the place of the workspace, the collective is not cut into chunks.
  void start(const TransferRun& run, const Seals& seals, const CollectiveCall* call = nullptr,
             const Lanes* whole = nullptr);

  /// From `start` until the stream has finished it, or until `detach`.
  bool is_open() const { return run_ != nullptr; }
  // These throw what it failed with.
  bool test();
  void wait();
  /// Orders another stream after the transfer.
  void precede(Stream stream);
  /// Leaves the transfer to the stream, so that this object can start another.
  void detach() noexcept;

 private:
  friend class StreamRun;
  class Waves;

  void list_peers();
  template <class Work>
  void throw_own_failure_from(const Work& work);

  Context& context_;
  std::vector<StreamRound> rounds_;
  std::array<std::vector<int>, 2> peers_;  ///< Of all rounds, ascending, by direction.
  std::unique_ptr<Waves> waves_;
  Stream stream_ = nullptr;
  StreamRun* run_ = nullptr;
  std::string failure_;
};

}  // namespace ostraka::detail

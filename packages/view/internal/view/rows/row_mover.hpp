#pragma once

#include "comm/changing_peers.hpp"
#include "comm/stream_transfer.hpp"
#include "kernels/rows/row_queue.hpp"
#include "view/engine/pending.hpp"
#include "view/engine/shared_workspace.hpp"
#include "view/rows/row_group.hpp"

namespace ostraka::detail {

/// How the messages of a move of rows are made and used. They count in *items*. What stays on this
/// rank is a message from itself that is never packed. A `peer` is the number of a destination or a
/// source, as the round's direction has it.
class RowCodec {
 public:
  virtual void begin_round(int round) = 0;
  virtual std::int64_t item_bytes() const = 0;
  virtual std::int64_t items_to(int peer) const = 0;
  virtual std::int64_t items_from(int peer) const = 0;
  virtual void pack(int peer, std::int64_t first, std::int64_t count, std::byte* wire,
                    bool streaming) = 0;
  virtual void unpack(int peer, std::int64_t first, std::int64_t count, const std::byte* wire) = 0;
  /// Lets go of the call's Views and its instance.
  virtual void release() = 0;
  virtual RowQueue& kernels() = 0;

 protected:
  ~RowCodec() = default;
};

/// Runs moves of rows whose peers change from call to call, one at a time, on host memory or on
/// device memory. Tokens, indexing and migrations all travel this way.
class RowMover : public Payload, public Pending, public std::enable_shared_from_this<RowMover> {
 public:
  struct Options {
    bool on_device = false;
    int most_rounds = 1;
    /// If positive, a bound on a message, and bookkeeping is set aside for a small group.
    std::int64_t expected_bytes = 0;
  };

  /// Chunks hold whole items, so a larger one would never go.
  static std::int64_t largest_item(const RowGroup& group);

  bool on_device() const { return options_.on_device; }

  bool test() final;
  void wait() final;
  void precede(const Kokkos::DefaultExecutionSpace& exec) final;
  void leave_to_stream() noexcept final;

 protected:
  RowMover(RowGroup group, const Options& options);

  const RowGroup& group() const { return group_; }
  /// Comes before the codec is given the call. The first round goes to the destinations if it is
  /// `outward`, and all others go back.
  void prepare(const Execution& exec, const RowPeers& peers, bool outward, int rounds = 1);
  void launch(Fingerprint fingerprint, bool overlapped);

 private:
  /// A sequence of rounds with the latest move's peers.
  struct Rounds {
    Rounds(const RowGroup& group, const Options& options, int count, bool on_stream);
    void update_stream();

    ChangingPeers peers;
    Transfer transfer;
    std::optional<StreamTransfer> stream;  ///< If set, it takes the place of `transfer`.
  };

  virtual RowCodec& codec() = 0;

  bool begin_round(int round, bool earliest, RoundForm& form) final;
  Message outgoing(int send) final;
  Message incoming(int receive) final;
  void pack(int send, std::int64_t offset, std::int64_t bytes, std::byte* to, bool streaming) final;
  void unpack(int receive, std::int64_t offset, std::int64_t bytes,
              std::span<const Arrival> terms) final;
  void flush() final;
  void finish() final;
  void release() noexcept final;
  void abandon() noexcept final;
  std::shared_ptr<Pending> shared() final { return shared_from_this(); }

  void find_workspace();

  RowGroup group_;
  Options options_;
  bool on_stream_;
  std::vector<std::unique_ptr<Rounds>> by_count_;
  std::shared_ptr<SharedWorkspace> lanes_;

  // The current call.
  Rounds* rounds_ = nullptr;
  int round_ = 0;
};

}  // namespace ostraka::detail

#pragma once

#include <ostraka/comm/detail/stream_transport.hpp>
#include <ostraka/comm/detail/transfer.hpp>

namespace ostraka::detail {

/// A transfer that is put on a stream whole, through the context's stream transport, without
/// waiting for it. The payload's kernels must be on that stream, and its `flush` only start them.
/// Messages carry no notes. All ranks must start their transfers in one order.
class StreamTransfer {
 public:
  /// `members` bounds the number of ranks that take part, and is the same on all of them.
  StreamTransfer(Context& context, std::vector<RoundPeers> rounds, int members);

  /// Orders the stream after the process's previous transfer, whose workspace this one takes over.
  /// Comes before anything is put on the stream.
  void open(Stream stream);
  /// Puts the rounds on the stream or, if `call` is not null, that collective as round 0.
  void enqueue(const TransferRun& run, const CollectiveCall* call);

  bool test(const Payload& payload);
  void wait(const Payload& payload);
  /// Orders another stream after the transfer.
  void precede(Stream stream, const Payload& payload);

  class Waves;

 private:
  /// Runs `work`. If it fails, so does the context.
  template <class Work>
  void guarded(const Payload* payload, const Work& work);

  Context& context_;
  std::vector<RoundPeers> rounds_;
  int members_;
  Stream stream_ = nullptr;
  std::uint64_t mark_ = 0;
  std::shared_ptr<Waves> waves_;
};

/// Waits until the streams have finished all transfers. It comes before a fence that might stand
/// behind one, since a fence neither advances open requests nor times out.
void wait_for_stream_transfers();

/// The same, or gives them up if an exception is unwinding. Failures are logged.
void finish_stream_transfers() noexcept;

}  // namespace ostraka::detail

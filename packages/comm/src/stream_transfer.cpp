#include <exception>
#include <ostraka/comm/log.hpp>
#include <ostraka/sharding/error.hpp>
#include <utility>

#include "watchdog.hpp"
#include "waves.hpp"

namespace ostraka::detail {
namespace {

/// The end of the process's latest transfer, in whichever context that was.
struct Latest {
  std::weak_ptr<StreamTransport> transport;
  Context* context = nullptr;  ///< It owns the transport. Null once the mark has been reached.
  std::uint64_t mark = 0;
};

Latest& latest() {
  static auto* const instance = new Latest;
  return *instance;
}

}  // namespace

StreamTransfer::StreamTransfer(Context& context, std::vector<RoundPeers> rounds, int members)
    : context_(context),
      rounds_(std::move(rounds)),
      members_(members),
      waves_(std::make_shared<Waves>(rounds_)) {
  latest();
}

template <class Work>
void StreamTransfer::guarded(const Payload* payload, const Work& work) {
  context_.require_usable("redistribute");
  try {
    work();
  } catch (const std::exception& error) {
    const std::string operation = payload == nullptr ? "an earlier move" : payload->describe();
    const std::string reason = operation + ": " + error.what();
    context_.fail(reason);
    throw CommError(reason);
  }
}

void StreamTransfer::open(Stream stream) {
  stream_ = stream;
  guarded(nullptr, [&] {
    context_.stream_transport()->check();
    if (const auto earlier = latest().transport.lock()) earlier->follow(latest().mark, stream);
  });
}

void StreamTransfer::enqueue(const TransferRun& run, const CollectiveCall* call) {
  RoundState state{context_, {}, run};
  Payload& payload = *run.payload;
  // These transfers are still under way when they return their memory, so they keep out of the
  // pool. The reserves are theirs alone, and the stream keeps them apart there.
  Workspace::Lease sends;
  Workspace::Lease receives;
  if (run.workspace != nullptr) {
    sends = run.workspace->take_reserve(Workspace::Use::send);
    receives = run.workspace->take_reserve(Workspace::Use::receive);
  }
  const bool has_lanes =
      run.workspace == nullptr || (sends.data != nullptr && receives.data != nullptr);
  const Waves::Lanes lanes{sends.data, receives.data, sends.bytes};
  try {
    guarded(&payload, [&] {
      for (int round = 0; round < (call != nullptr ? 1 : std::ssize(rounds_)); ++round) {
        if (!has_lanes || !payload.begin_round(round, true, state.form)) {
          throw CommError(
              "the device's workspace is held by an open request over MPI; wait for it");
        }
        if (call != nullptr) {
          waves_->run_collective(state, *call, lanes, stream_);
        } else {
          waves_->run_round(state, rounds_[round], members_, lanes, stream_);
        }
      }
      payload.flush();
      mark_ = context_.stream_transport()->mark(stream_);
    });
  } catch (const CommError&) {
    if (run.workspace != nullptr) run.workspace->abandon();
    payload.abandon();
    throw;
  }
  if (run.workspace != nullptr) {
    run.workspace->give_back(sends);
    run.workspace->give_back(receives);
  }
  latest() = {context_.stream_transport(), &context_, mark_};
  payload.finish();
}

bool StreamTransfer::test(const Payload& payload) {
  bool reached = false;
  guarded(&payload, [&] { reached = context_.stream_transport()->reached(mark_); });
  return reached;
}

void StreamTransfer::wait(const Payload& payload) {
  guarded(&payload, [&] {
    wait_until(
        context_.settings(), [&] { return context_.stream_transport()->reached(mark_); },
        NamedWait("waiting for the device"), &context_);
  });
}

void StreamTransfer::precede(Stream stream, const Payload& payload) {
  guarded(&payload, [&] {
    context_.stream_transport()->check();
    if (stream != stream_) context_.stream_transport()->follow(mark_, stream);
  });
}

void wait_for_stream_transfers() {
  Context* context = std::exchange(latest().context, nullptr);
  if (context == nullptr) return;
  const auto transport = latest().transport.lock();
  if (!transport || !context->usable()) return;
  try {
    wait_until(
        context->settings(), [&] { return transport->reached(latest().mark); },
        NamedWait("an earlier move of device memory"), context);
  } catch (const CommError& error) {
    context->fail(error.what());
    throw;
  }
}

void finish_stream_transfers() noexcept {
  try {
    if (std::uncaught_exceptions() == 0) return wait_for_stream_transfers();
    Context* context = std::exchange(latest().context, nullptr);
    const auto transport = latest().transport.lock();
    if (context != nullptr && transport && !transport->reached(latest().mark)) {
      context->fail("the rank stopped because of an error");
    }
  } catch (const std::exception& error) {
    log(LogLevel::warning, error.what());
  }
}

}  // namespace ostraka::detail

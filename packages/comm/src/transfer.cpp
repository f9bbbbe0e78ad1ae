#include <exception>
#include <ostraka/comm/detail/stream_transfer.hpp>
#include <ostraka/comm/log.hpp>
#include <ostraka/sharding/error.hpp>
#include <utility>

#include "exchange.hpp"
#include "watchdog.hpp"

namespace ostraka::detail {

class Transfer::Engine {
 public:
  Engine(Context& context, const std::vector<RoundPeers>& rounds, const TransferOptions& options);

  void start(TransferRun run);
  /// Never throws: a failure is kept for whoever waits on this transfer.
  bool advance(bool earliest, bool posting_only = false) noexcept;
  bool poll(bool waiting);
  bool is_open() const { return open_; }
  std::shared_ptr<Payload> payload() const { return state_.run.payload; }
  std::shared_ptr<Payload> release_payload() { return std::move(state_.run.payload); }
  void fail(const std::string& reason) noexcept;

 private:
  bool step(bool earliest, bool posting_only);
  Stall stall() const;

  RoundState state_;
  std::vector<Exchange> rounds_;
  std::size_t round_ = 0;
  bool begun_ = false;
  bool open_ = false;
  std::string failure_;
  Watchdog watchdog_;
};

namespace {

struct Transfers {
  Transfers() { open.reserve(64); }

  std::vector<Transfer::Engine*> open;  ///< In the order in which they started.
  /// Payloads of failed transfers, kept for good: messages may touch their memory until MPI ends.
  std::vector<std::shared_ptr<Payload>> abandoned;
};

Transfers& transfers() {
  // Never destroyed: payloads may hold Views, which must not be freed after Kokkos has finalized.
  static auto* const instance = new Transfers;
  return *instance;
}

void retire_finished() {
  std::vector<Transfer::Engine*>& open = transfers().open;
  for (std::size_t i = 0; i < open.size();) {
    if (open[i]->is_open()) {
      ++i;
      continue;
    }
    // This may be the last owner of the engine.
    const std::shared_ptr<Payload> payload = open[i]->release_payload();
    open.erase(open.begin() + static_cast<std::ptrdiff_t>(i));
  }
}

}  // namespace

Transfer::Engine::Engine(Context& context, const std::vector<RoundPeers>& rounds,
                         const TransferOptions& options)
    : state_{context, options} {
  transfers();
  rounds_.reserve(rounds.size());
  for (const RoundPeers& peers : rounds) rounds_.emplace_back(context, peers, options);
}

void Transfer::Engine::start(TransferRun run) {
  std::vector<Engine*>& open = transfers().open;
  open.push_back(this);
  state_.run = std::move(run);
  for (Exchange& round : rounds_) round.take_tickets();
  round_ = 0;
  begun_ = false;
  open_ = true;
  watchdog_.note_progress();
  if (!state_.run.overlapped) return;
  for (bool progressed = true; progressed;) {
    progressed = false;
    for (Engine* engine : open) {
      progressed = engine->advance(engine == open.front(), engine == this) || progressed;
    }
    retire_finished();
  }
}

bool Transfer::Engine::step(bool earliest, bool posting_only) {
  Payload& payload = *state_.run.payload;
  bool progressed = false;
  for (; round_ < rounds_.size(); ++round_, begun_ = false) {
    Exchange& round = rounds_[round_];
    if (!begun_) {
      if (!payload.begin_round(static_cast<int>(round_), earliest, state_.form)) return progressed;
      begun_ = progressed = true;
      round.begin(state_, earliest);
    }
    progressed = round.advance(state_, earliest, posting_only) || progressed;
    if (!round.done()) return progressed;
    round.end();
  }
  // A sender that has timed out meanwhile may have written to that memory again.
  if (std::exchange(state_.read_late, false)) {
    if (const auto notice = state_.context.failure_notice()) throw CommError(*notice);
  }
  payload.finish();
  open_ = false;
  return true;
}

bool Transfer::Engine::advance(bool earliest, bool posting_only) noexcept {
  if (!open_) return false;
  try {
    state_.context.require_usable("another call failed");
    return step(earliest, posting_only);
  } catch (const std::exception& error) {
    fail(state_.run.payload->describe() + ": " + error.what());
    return true;
  }
}

void Transfer::Engine::fail(const std::string& reason) noexcept {
  std::vector<int> peers;
  for (const Exchange& round : rounds_) round.add_peers(peers);
  if (begun_ && round_ < rounds_.size()) rounds_[round_].abandon();
  state_.context.fail(reason, peers);
  if (state_.run.workspace != nullptr) state_.run.workspace->abandon();
  state_.run.payload->abandon();
  transfers().abandoned.push_back(state_.run.payload);
  failure_ = reason;
  open_ = false;
}

Stall Transfer::Engine::stall() const {
  Stall stall{state_.run.payload->describe(), {}};
  // A transfer that waits for workspace or for its turn is held up by an earlier one's peers.
  for (const Engine* engine : transfers().open) {
    if (engine->open_ && engine->begun_ && &engine->state_.context == &state_.context) {
      engine->rounds_[engine->round_].add_silent_peers(stall.ranks);
    }
    if (engine == this) break;
  }
  return stall;
}

/// Advances until this transfer is over or, unless `waiting`, until nothing more can be done now.
bool Transfer::Engine::poll(bool waiting) {
  while (open_) {
    if (advance_open_transfers()) {
      watchdog_.note_progress();
      continue;
    }
    if (watchdog_.note_idle()) {
      try {
        watchdog_.inspect(state_.context.settings(), &state_.context, [&] { return stall(); });
        if (waiting) watchdog_.rest();
      } catch (const CommError& error) {
        fail(error.what());
        retire_finished();
      }
    }
    if (!waiting) break;
  }
  if (!failure_.empty()) throw CommError(failure_);
  return !open_;
}

Transfer::Transfer(Context& context, const std::vector<RoundPeers>& rounds,
                   const TransferOptions& options)
    : engine_(std::make_unique<Engine>(context, rounds, options)) {}

Transfer::~Transfer() = default;

void Transfer::start(TransferRun run) { engine_->start(std::move(run)); }

bool Transfer::is_open() const { return engine_->is_open(); }

bool Transfer::test() { return engine_->poll(false); }

void Transfer::wait() { engine_->poll(true); }

bool advance_open_transfers() {
  const std::vector<Transfer::Engine*>& open = transfers().open;
  bool progressed = false;
  for (Transfer::Engine* engine : open) {
    progressed = engine->advance(engine == open.front()) || progressed;
  }
  if (progressed) retire_finished();
  return progressed;
}

void finish_open_transfers() noexcept {
  const std::vector<Transfer::Engine*>& open = transfers().open;
  while (!open.empty()) {
    Transfer::Engine& engine = *open.front();
    const std::shared_ptr<Payload> owner = engine.payload();
    try {
      if (std::uncaught_exceptions() > 0) {
        engine.fail(owner->describe() + ": the rank stopped because of an error");
      } else {
        engine.poll(true);
      }
    } catch (const std::exception& error) {
      log(LogLevel::warning, error.what());
    }
    retire_finished();
  }
  finish_stream_transfers();
}

}  // namespace ostraka::detail

#include <exception>
#include <ostraka/comm/log.hpp>

#include "stream_queue.hpp"
#include "transfer_engine.hpp"

namespace ostraka::detail {

Transfer::Transfer(Context& context, const std::vector<RoundPeers>& rounds,
                   const TransferOptions& options)
    : engine_(std::make_unique<Engine>(context, rounds, options)) {}

Transfer::~Transfer() = default;

void Transfer::set_peers(const std::vector<RoundPeers>& rounds) { engine_->set_peers(rounds); }

void Transfer::start(TransferRun run) { engine_->start(std::move(run)); }

bool Transfer::is_open() const { return engine_->is_open(); }

bool Transfer::test() { return engine_->poll(false); }

void Transfer::wait() { engine_->poll(true); }

bool advance_open_transfers() {
  const bool retired = StreamQueue::instance().advance();
  return Transfer::Engine::advance_all(nullptr) || retired;
}

void finish_batched_transfers() {
  const std::vector<Transfer::Engine*>& open = Transfer::Engine::open_engines();
  const auto is_left = [](const auto* engine) { return engine->is_open() && engine->is_batched(); };
  for (auto left = std::ranges::find_if(open, is_left); left != open.end();
       left = std::ranges::find_if(open, is_left)) {
    const std::shared_ptr<Payload> owner = (*left)->payload();
    (*left)->poll(true);
  }
}

void finish_open_transfers() noexcept {
  const std::vector<Transfer::Engine*>& open = Transfer::Engine::open_engines();
  while (!open.empty()) {
    Transfer::Engine& engine = *open.front();
    const std::shared_ptr<Payload> owner = engine.payload();
    try {
      if (std::uncaught_exceptions() > 0) {
        engine.fail("the rank stopped because of an error");
      } else {
        engine.poll(true);
      }
    } catch (const std::exception& error) {
      log(LogLevel::warning, error.what());
    }
    Transfer::Engine::retire_finished();
  }
  StreamQueue::instance().finish();
}

}  // namespace ostraka::detail

#include "transfer_engine.hpp"

#include <ostraka/sharding/error.hpp>
#include <utility>

namespace ostraka::detail {

std::vector<Transfer::Engine*>& Transfer::Engine::open_engines() {
  static auto* const engines = [] {
    auto* list = new std::vector<Engine*>;
    list->reserve(64);
    return list;
  }();
  return *engines;
}

void Transfer::Engine::retire_finished() {
  std::vector<Engine*>& open = open_engines();
  for (std::size_t i = 0; i < open.size();) {
    if (open[i]->open_) {
      ++i;
      continue;
    }
    // This may be the last owner of the engine.
    const std::shared_ptr<Payload> payload = std::move(open[i]->state_.run.payload);
    open.erase(open.begin() + static_cast<std::ptrdiff_t>(i));
  }
}

Transfer::Engine::Engine(Context& context, const std::vector<RoundPeers>& rounds,
                         const TransferOptions& options)
    : state_{context, options}, rounds_(rounds.size()) {
  open_engines();
  set_peers(rounds);
  std::size_t most_messages = 0;
  for (const Exchange& round : rounds_) {
    most_messages = std::max<std::size_t>(most_messages, round.messages());
  }
  // Peers may be a round or a call ahead.
  constexpr std::size_t packets_for_each_message = 4;
  Packet::reserve(packets_for_each_message * most_messages);
  const std::int64_t chunks =
      std::min(options.expected_bytes / options.chunk_bytes + 1, MpiStream::max_depth);
  context.endpoint().port().reserve_requests((chunks + packets_for_each_message) * most_messages);
}

void Transfer::Engine::set_peers(const std::vector<RoundPeers>& rounds) {
  static std::uint64_t serials = 0;
  peers_serial_ = ++serials;
  spare_channels_.splice(spare_channels_.begin(), channels_);
  has_messages_ = {};
  const Exchange::FindChannel find = [this](int peer, Direction direction) -> Channel& {
    return channel_for(peer, direction);
  };
  for (std::size_t round = 0; round < rounds_.size(); ++round) {
    rounds_[round].set_peers(state_.context, rounds[round], state_.options, find);
  }
}

Channel& Transfer::Engine::channel_for(int peer, Direction direction) {
  Link& link = state_.context.endpoint().link(peer);
  Link::Side& side = link.sides[direction];
  if (side.newest_serial == peers_serial_) return *side.newest;
  has_messages_[direction] = true;
  if (spare_channels_.empty()) spare_channels_.emplace_back();
  channels_.splice(channels_.end(), spare_channels_, spare_channels_.begin());
  side.newest_serial = peers_serial_;
  side.newest = &(channels_.back() = {&link, direction, this});
  return *side.newest;
}

void Transfer::Engine::open_channels() {
  const std::uint64_t window = state_.context.endpoint().port().ticket_window();
  for (const Channel& channel : channels_) {
    const Link::Side& side = channel.link->sides[channel.direction];
    while (!side.open.empty() && side.next_ticket - side.open.front()->ticket >= window) {
      const std::uint64_t oldest = side.open.front()->ticket;
      wait_until(
          state_.context.settings(), [&] { return side.find(oldest) == nullptr; },
          NamedWait("an open request from long ago"), &state_.context);
    }
  }
  for (Channel& channel : channels_) channel.open(state_.run.fingerprint.value());
}

void Transfer::Engine::start(TransferRun run) {
  state_.run = std::move(run);
  round_ = begun_ = 0;
  watchdog_.note_progress();
  try {
    open_channels();
    open_engines().push_back(this);
    open_ = true;
  } catch (const std::exception& error) {
    fail(error.what());
    throw CommError(failure_);
  }
  if (!state_.run.overlapped) return;
  while (advance_all(this)) continue;
}

void Transfer::Engine::precede(Earlier& earlier) const {
  for (const Direction direction : {outward, inward}) {
    if (earlier[direction] == nullptr && open_ && has_messages_[direction])
      earlier[direction] = this;
  }
}

Earlier Transfer::Engine::find_earlier() const {
  Earlier earlier{};
  for (const Engine* engine : open_engines()) {
    if (engine == this) break;
    engine->precede(earlier);
  }
  return earlier;
}

bool Transfer::Engine::advance_all(const Engine* starting) noexcept {
  // A payload may wait in the middle of a step, and that wait must not take the step again.
  static bool advancing = false;
  begin_sweep();
  if (std::exchange(advancing, true)) return false;
  bool progressed = false;
  Earlier earlier{};
  for (Engine* engine : open_engines()) {
    progressed = engine->advance(earlier, engine == starting) || progressed;
    engine->precede(earlier);
  }
  if (progressed) retire_finished();
  advancing = false;
  return progressed;
}

bool Transfer::Engine::begin_round(std::size_t round, const Earlier& earlier) {
  const bool earliest = open_engines().front() == this;
  if (!state_.run.payload->begin_round(static_cast<int>(round), earliest, state_.form))
    return false;
  begun_ = round + 1;
  rounds_[round].begin(state_, earlier);
  return true;
}

void Transfer::Engine::begin_relay(const Earlier& earlier) {
  state_.ahead = true;
  if (begin_round(round_ + 1, earlier)) relay_.begin(state_, rounds_[round_ + 1].senders());
  resume(round_);
}

bool Transfer::Engine::receive_ahead() {
  resume(round_ + 1);
  const bool progressed = rounds_[round_ + 1].receive_ahead(state_);
  resume(round_);
  return progressed;
}

void Transfer::Engine::resume(std::size_t round) {
  state_.run.payload->resume_round(static_cast<int>(round));
  rounds_[round].resume(state_);
  state_.ahead = round > round_;
  state_.relay = round + 1 < begun_ ? &relay_ : nullptr;
  if (state_.relay != nullptr) state_.sends_on_node += relay_.rings();
}

void Transfer::Engine::end_round() {
  if (++round_ < begun_) {
    state_.run.payload->flush();
    return resume(round_);
  }
  rounds_[round_ - 1].end();
  if (!relay_.is_open()) return;
  // Its senders time their paths, which must not depend on which round did the work.
  rounds_[round_ - 2].end();
  relay_.end(state_);
}

bool Transfer::Engine::step(const Earlier& earlier, bool posting_only) {
  bool progressed = false;
  while (round_ < rounds_.size()) {
    Exchange& round = rounds_[round_];
    if (begun_ == round_) {
      if (!begin_round(round_, earlier)) return progressed;
      progressed = true;
      // A rank that goes off to compute would leave its peers' rings full.
      if (state_.form.relayed && !state_.run.overlapped &&
          Relay::suits(state_, rounds_[round_ + 1].senders())) {
        begin_relay(earlier);
      }
    }
    progressed = round.advance(state_, earlier, posting_only) || progressed;
    if (state_.relay != nullptr) progressed = receive_ahead() || progressed;
    // Packets that have gone are looked after while there is nothing better to do.
    if (!progressed) state_.context.endpoint().port().test_requests();
    if (!round.done()) return progressed;
    end_round();
  }
  return finish() || progressed;
}

bool Transfer::Engine::finish() {
  Endpoint& endpoint = state_.context.endpoint();
  const auto has_unsent = [](const Channel& channel) { return channel.unsent_packets > 0; };
  if (std::ranges::any_of(channels_, has_unsent)) {
    endpoint.port().test_requests();
    if (std::ranges::any_of(channels_, has_unsent)) return false;
  }
  // A sender that has timed out meanwhile may have written to that memory again.
  if (std::exchange(state_.read_late, false)) {
    begin_sweep();
    endpoint.drain();
    if (!endpoint.trouble().empty()) throw CommError(endpoint.trouble());
  }
  state_.run.payload->finish();
  for (Channel& channel : channels_) channel.close();
  open_ = false;
  return true;
}

bool Transfer::Engine::advance(const Earlier& earlier, bool posting_only) noexcept {
  if (!open_) return true;  // It has failed with another, and is yet to be retired.
  try {
    if (!state_.context.usable()) state_.context.require_usable("another call failed");
    return step(earlier, posting_only);
  } catch (const std::exception& error) {
    fail(error.what());
    return true;
  }
}

void Transfer::Engine::fail(const std::string& cause) noexcept {
  abandon(cause);
  state_.context.fail(failure_);
  // Their loans must be revoked before the program gets the error, and writes to their sources.
  for (Engine* other : open_engines()) {
    if (!other->open_ || &other->state_.context != &state_.context) continue;
    other->abandon("another call failed: " + failure_);
  }
}

void Transfer::Engine::abandon(const std::string& cause) noexcept {
  // Never destroyed: messages may touch the payloads' memory until MPI ends, and Views must not be
  // freed after Kokkos has finalized.
  static auto* const abandoned = new std::vector<std::shared_ptr<Payload>>;
  failure_ = describe() + ": " + cause;
  if (round_ < begun_) rounds_[round_].abandon();
  if (state_.run.workspace != nullptr) state_.run.workspace->abandon();
  state_.run.payload->abandon();
  abandoned->push_back(state_.run.payload);
  open_ = false;
}

bool Transfer::Engine::poll(bool waiting) {
  // The time that the program spent between calls of `test` is no stall.
  if (waiting) watchdog_.note_progress();
  while (open_) {
    if (advance_open_transfers()) {
      watchdog_.note_progress();
      continue;
    }
    if (watchdog_.note_idle() || !waiting) {
      try {
        watchdog_.inspect(state_.context.settings(), &state_.context, *this, waiting);
        if (waiting) watchdog_.rest();
      } catch (const std::exception& error) {
        fail(error.what());
        retire_finished();
      }
    }
    if (!waiting) break;
  }
  if (!failure_.empty()) throw CommError(failure_);
  return !open_;
}

const Exchange* Transfer::Engine::current_round() const {
  return open_ && round_ < begun_ ? &rounds_[round_] : nullptr;
}

void Transfer::Engine::add_dependencies(Dependencies& list) const {
  const Engine& earliest = *open_engines().front();
  if (const Exchange* round = current_round()) {
    return round->add_dependencies(find_earlier(), list);
  }
  // Between rounds, it waits for a stage of the workspace.
  if (round_ < rounds_.size() && &earliest != this) return earliest.add_dependencies(list);
  for (const Channel& channel : channels_) {
    if (channel.unsent_packets > 0) list.push_back({&channel, channel.messages});
  }
}

Awaited::Stage Transfer::Engine::add_dependencies_of(const Dependency& message,
                                                     Dependencies& list) const {
  if (const Exchange* round = current_round(); round != nullptr && round->has(message)) {
    return round->add_dependencies_of(message, find_earlier(), list);
  }
  const auto to_come = std::span(rounds_).subspan(round_);
  if (std::ranges::none_of(to_come, [&](const Exchange& round) { return round.has(message); })) {
    return Stage::over;
  }
  add_dependencies(list);
  return Stage::under_way;
}

}  // namespace ostraka::detail

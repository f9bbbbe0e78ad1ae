#include "receiver.hpp"

#include "relay.hpp"

namespace ostraka::detail {

std::span<Inlet> Receiver::attach(int index, std::size_t terms) {
  index_ = index;
  inlets_.resize(terms);
  arrivals_.resize(terms);
  return inlets_;
}

bool Receiver::knows_paths() const {
  return std::ranges::none_of(
      inlets_, [](const Inlet& inlet) { return inlet.path() == Inlet::Path::unknown; });
}

const Inlet* Receiver::inlet_of(const Dependency& message) const {
  const auto found = std::ranges::find(inlets_, message, &Inlet::message);
  return found == inlets_.end() ? nullptr : &*found;
}

void Receiver::add_silent_terms(Dependencies& list) const {
  for (const Inlet& inlet : inlets_) {
    const bool waiting = phase_ == Phase::connecting ? inlet.path() == Inlet::Path::unknown
                                                     : !done() && inlet.is_silent();
    if (waiting) list.push_back(inlet.message());
  }
}

void Receiver::begin(RoundState& state) {
  message_ = state.form.announces_sizes ? Message{-1} : state.run.payload->incoming(index_);
  offset_ = unpacked_ = 0;
  phase_ = Phase::connecting;
  for (std::size_t term = 0; term < inlets_.size(); ++term) {
    inlets_[term].begin(state, message_.bytes);
    arrivals_[term] = {inlets_[term].peer()};
  }
}

bool Receiver::connect(RoundState& state, bool earliest) {
  bool connected = true;
  int streams = 0;
  for (std::size_t term = 0; term < inlets_.size(); ++term) {
    connected = inlets_[term].connect(state, arrivals_[term]) && connected;
    if (inlets_[term].path() == Inlet::Path::mpi) ++streams;
  }
  if (!connected || (streams > 0 && state.ahead)) return false;
  if (message_.bytes < 0) {
    state.run.payload->announce(index_, inlets_[0].bytes());
    message_ = state.run.payload->incoming(index_);
  }

  const bool contiguous = streams == 1 && terms() == 1 && message_.contiguous != nullptr;
  if (streams > 0 && !contiguous &&
      !lane_.acquire(state, message_.bytes, streams, Workspace::Use::receive, earliest)) {
    return false;
  }
  for (Inlet& inlet : inlets_) {
    if (inlet.path() != Inlet::Path::mpi) continue;
    if (contiguous) {
      inlet.stream().open(state, inlet.channel(), message_.bytes, message_.contiguous);
    } else {
      inlet.stream().open(state, inlet.channel(), message_.bytes, lane_, --streams);
    }
    inlet.post_receives();
    state.read_late = true;
  }
  phase_ = contiguous ? Phase::contiguous : Phase::buffered;
  if (message_.bytes == 0) phase_ = Phase::done;
  return true;
}

bool Receiver::advance(RoundState& state, bool earliest) {
  const bool was_connecting = phase_ == Phase::connecting;
  if (was_connecting && !connect(state, earliest)) return false;
  if (done()) return was_connecting;

  std::int64_t bytes = message_.bytes - offset_;
  bool streams = false;
  for (std::size_t term = 0; term < inlets_.size(); ++term) {
    bytes = std::min(bytes, inlets_[term].peek(state, arrivals_[term]));
    streams = streams || arrivals_[term].data != nullptr;
  }
  if (bytes == 0) return was_connecting;
  unpacked_ = streams ? bytes : std::min(bytes, state.whole_units(state.form.slice_bytes));

  if (state.relay != nullptr) {
    unpacked_ = state.relay->unpack(state, offset_, unpacked_, arrivals_);
    if (unpacked_ == 0) return was_connecting;
  } else if (phase_ == Phase::buffered) {
    state.run.payload->unpack(index_, offset_, unpacked_, arrivals_);
  } else if (offset_ + unpacked_ == message_.bytes) {
    state.run.payload->landed(index_, arrivals_[0]);
  }
  if (!state.options.batched || !streams || phase_ == Phase::contiguous) commit(state);
  return true;
}

void Receiver::commit(RoundState& state) {
  for (Inlet& inlet : inlets_) inlet.consume(state, unpacked_);
  offset_ += unpacked_;
  unpacked_ = 0;
  if (offset_ < message_.bytes) return;
  if (lane_.lease.data != nullptr) state.run.workspace->give_back(lane_.lease);
  phase_ = Phase::done;
}

}  // namespace ostraka::detail

#include "waves.hpp"

namespace ostraka::detail {
namespace {

// A rank with more peers than this serves them in several waves, so that chunks stay large.
constexpr int most_peers_in_wave = 8;

int band_of(const Context& context, int sender, int receiver, int width) {
  return (receiver - sender + context.size()) % context.size() / width;
}

std::int64_t chunk_for(const RoundState& state, std::int64_t lane_bytes, int messages) {
  const std::int64_t limit = state.context.settings().message_bytes;
  return state.whole_units(std::min(lane_bytes / messages, limit > 0 ? limit : lane_bytes));
}

}  // namespace

StreamTransfer::Waves::Waves(const std::vector<RoundPeers>& rounds) {
  std::size_t most = 1;
  for (const RoundPeers& round : rounds) {
    std::size_t messages = round.sends.size();
    for (const std::vector<int>& terms : round.receives) messages += terms.size();
    most = std::max(most, messages);
  }
  sends_.reserve(most);
  receives_.reserve(most);
  terms_.reserve(most);
  bands_.reserve(most);
}

void StreamTransfer::Waves::run_round(const RoundState& state, const RoundPeers& peers, int members,
                                      const Lanes& lanes, Stream stream) {
  Payload& payload = *state.run.payload;
  const Context& context = state.context;
  const int me = context.rank();
  // The terms of a reduction must all be there at once, so they cannot be split into bands.
  const bool banded = state.form.terms == 1 && members > most_peers_in_wave + 1;
  const int width = banded ? most_peers_in_wave : context.size();
  const std::int64_t chunk =
      chunk_for(state, lanes.bytes, banded ? width : std::max(members - 1, 1));

  std::int64_t longest = 0;
  bands_.clear();
  for (int i = 0; i < std::ssize(peers.sends); ++i) {
    const std::int64_t bytes = payload.outgoing(i).bytes;
    if (bytes > 0) state.count(&Traffic::messages, peers.sends[i], 1);
    longest = std::max(longest, bytes);
    bands_.push_back(band_of(context, me, peers.sends[i], width));
  }
  for (int i = 0; i < std::ssize(peers.receives); ++i) {
    const std::vector<int>& terms = peers.receives[i];
    const std::int64_t bytes = payload.incoming(i).bytes;
    if (terms.size() == 1 && terms[0] == me) {
      const Arrival own{me};
      if (bytes > 0) payload.unpack(i, 0, bytes, {&own, 1});
      continue;
    }
    longest = std::max(longest, bytes);
    bands_.push_back(band_of(context, terms[0], me, width));
  }
  std::sort(bands_.begin(), bands_.end());
  bands_.erase(std::unique(bands_.begin(), bands_.end()), bands_.end());
  for (std::int64_t offset = 0; offset < longest; offset += chunk) {
    for (const int band : bands_)
      run_wave(state, peers, {offset, chunk, band, width}, lanes, stream);
  }
}

void StreamTransfer::Waves::run_wave(const RoundState& state, const RoundPeers& peers,
                                     const Wave& wave, const Lanes& lanes, Stream stream) {
  Payload& payload = *state.run.payload;
  const int me = state.context.rank();
  const auto bytes_of = [&](const Message& message, int sender, int receiver) {
    const bool in_band = band_of(state.context, sender, receiver, wave.band_width) == wave.band;
    return in_band ? std::min(wave.chunk, message.bytes - wave.offset) : 0;
  };
  const auto place = [&](const Message& message, std::byte* lane, std::size_t index) {
    return message.contiguous != nullptr ? message.contiguous + wave.offset
                                         : lane + index * wave.chunk;
  };
  /// Calls `visit(receive, message, bytes)` for the receives that have a chunk in this wave.
  const auto for_each_receive = [&](const auto& visit) {
    for (int i = 0; i < std::ssize(peers.receives); ++i) {
      const std::vector<int>& terms = peers.receives[i];
      const Message message = payload.incoming(i);
      const std::int64_t bytes = bytes_of(message, terms[0], me);
      if (bytes > 0 && (terms.size() > 1 || terms[0] != me)) visit(i, message, bytes);
    }
  };

  sends_.clear();
  for (int i = 0; i < std::ssize(peers.sends); ++i) {
    const Message message = payload.outgoing(i);
    const std::int64_t bytes = bytes_of(message, me, peers.sends[i]);
    if (bytes <= 0) continue;
    sends_.push_back({peers.sends[i], place(message, lanes.sends, sends_.size()), bytes});
    if (message.contiguous == nullptr)
      payload.pack(i, wave.offset, bytes, sends_.back().data, false);
    state.count(&Traffic::bytes_sent, peers.sends[i], bytes);
  }
  receives_.clear();
  for_each_receive([&](int i, const Message& message, std::int64_t bytes) {
    for (const int peer : peers.receives[i]) {
      if (peer == me) continue;
      receives_.push_back({peer, place(message, lanes.receives, receives_.size()), bytes});
      state.count(&Traffic::bytes_received, peer, bytes);
    }
  });
  if (sends_.empty() && receives_.empty()) return;
  payload.flush();
  state.context.stream_transport()->exchange(sends_, receives_, stream);

  const StreamMessage* next = receives_.data();
  for_each_receive([&](int i, const Message& message, std::int64_t bytes) {
    terms_.clear();
    for (const int peer : peers.receives[i]) {
      terms_.push_back({peer, 0, peer == me ? nullptr : next++->data});
    }
    if (message.contiguous == nullptr) payload.unpack(i, wave.offset, bytes, terms_);
  });
  payload.flush();
}

void StreamTransfer::Waves::run_collective(const RoundState& state, const CollectiveCall& call,
                                           const Lanes& lanes, Stream stream) {
  Payload& payload = *state.run.payload;
  const int members = call.group.size();
  const int inputs = call.kind == CollectiveKind::reduce_scatter ? members : 1;
  const int outputs = call.kind == CollectiveKind::all_gather ? members : 1;
  const std::int64_t share = payload.outgoing(0).bytes;
  std::byte* const source = inputs == 1 ? payload.outgoing(0).contiguous : nullptr;
  std::byte* const target = outputs == 1 ? payload.incoming(0).contiguous : nullptr;
  const std::int64_t chunk = chunk_for(state, lanes.bytes, std::max(inputs, outputs));

  for (std::int64_t offset = 0; offset < share; offset += chunk) {
    const std::int64_t bytes = std::min(chunk, share - offset);
    for (int i = 0; i < inputs && source == nullptr; ++i) {
      payload.pack(i, offset, bytes, lanes.sends + i * bytes, false);
    }
    payload.flush();
    state.context.stream_transport()->collective(
        call, source != nullptr ? source + offset : lanes.sends,
        target != nullptr ? target + offset : lanes.receives, bytes, stream);
    for (int i = 0; i < outputs && target == nullptr; ++i) {
      const Arrival arrival{call.group[i], 0, lanes.receives + i * bytes};
      payload.unpack(i, offset, bytes, {&arrival, 1});
    }
    payload.flush();
  }
  // Counted as the direct plan would be, whatever algorithm the library picks.
  const bool two_rounds = call.kind == CollectiveKind::all_reduce;
  const std::int64_t moved = (members - 1) * (two_rounds ? 2 * share / members : share);
  constexpr int others = -1;
  state.count(&Traffic::bytes_sent, others, moved);
  state.count(&Traffic::bytes_received, others, moved);
  state.count(&Traffic::messages, others, std::int64_t{members - 1} * (two_rounds ? 2 : 1));
}

}  // namespace ostraka::detail

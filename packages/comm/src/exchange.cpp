#include "exchange.hpp"

namespace ostraka::detail {
namespace {

/// Chunks are small enough for one from every term of a receive to fit the workspace's reserve.
std::int64_t chunk_bytes(const RoundState& state) {
  const std::int64_t reserve =
      Workspace::reserve_bytes(state.context.settings().workspace_bytes, Workspace::Use::receive);
  const std::int64_t share = state.form.terms == 1 ? reserve : reserve / state.form.terms;
  return state.whole_units(std::min(state.options.chunk_bytes, share));
}

}  // namespace

void Exchange::set_peers(const Context& context, const RoundPeers& peers,
                         const TransferOptions& options, const FindChannel& channel_for) {
  const std::int64_t chunks = options.expected_bytes / options.chunk_bytes + 1;
  const bool sends_to_itself = std::ranges::count(peers.sends, context.rank()) > 0;
  const auto first = [](auto& all, std::size_t count) {
    if (all.size() < count) all.resize(count);
    return std::span(all).first(count);
  };
  senders_ = first(all_senders_, peers.sends.size());
  receivers_ = first(all_receivers_, peers.receives.size());
  messages_ = static_cast<int>(senders_.size());
  sends_on_node_ = 0;
  for (int send = 0; send < std::ssize(senders_); ++send) {
    Channel& channel = channel_for(peers.sends[send], outward);
    senders_[send].attach(channel, send, chunks);
    if (channel.link->outbox) ++sends_on_node_;
  }
  // Terms are listed by their receivers, but all ranks must not begin with the same one.
  const auto beyond =
      std::ranges::find_if(peers.sends, [&](int peer) { return peer > context.rank(); });
  leading_sender_ = beyond == peers.sends.end() ? 0 : beyond - peers.sends.begin();
  for (int receive = 0; receive < std::ssize(receivers_); ++receive) {
    const std::vector<int>& terms = peers.receives[receive];
    const std::span<Inlet> inlets = receivers_[receive].attach(receive, terms.size());
    for (std::size_t term = 0; term < terms.size(); ++term) {
      const bool own = terms[term] == context.rank() && !sends_to_itself;
      inlets[term].attach(own ? nullptr : &channel_for(terms[term], inward), terms[term], chunks);
    }
    messages_ += static_cast<int>(terms.size());
  }
}

void Exchange::begin(RoundState& state, const Earlier& earlier) {
  form_ = state.form;
  resume(state);
  state.impatient = false;
  short_of_room_since_ = -1;
  first_sender_ = first_receiver_ = 0;
  for (Sender& sender : senders_) sender.begin(state);
  for (Receiver& receiver : receivers_) receiver.begin(state);
  // Receives that are posted before the sends spare MPI from buffering.
  connect_receivers(state, !earlier[inward], true);
}

void Exchange::resume(RoundState& state) const {
  state.form = form_;
  state.chunk_bytes = chunk_bytes(state);
  state.messages = messages_;
  state.sends_on_node = sends_on_node_;
}

bool Exchange::advance(RoundState& state, const Earlier& earlier, bool posting_only) {
  state.short_of_room = false;
  state.impatient = state.impatient || posting_only;
  const bool sent = advance_senders(state, !earlier[outward]);
  if (posting_only) return connect_receivers(state, !earlier[inward], false) || sent;
  const bool progressed = advance_receivers(state, !earlier[inward], !sent) || sent;
  if (progressed) short_of_room_since_ = -1;
  if (state.short_of_room) track_patience(state);
  return progressed;
}

void Exchange::track_patience(RoundState& state) {
  // Longer than a reader takes to drain a ring.
  constexpr double patience_seconds = 500e-6;
  const double now = MPI_Wtime();
  if (short_of_room_since_ < 0) short_of_room_since_ = now;
  state.impatient = now - short_of_room_since_ > patience_seconds;
}

bool Exchange::advance_senders(RoundState& state, bool earliest) {
  bool progressed = false;
  bool packed = false;
  share_sent_ = 1;
  const std::size_t first = first_sender_;
  const std::size_t open = senders_.size() - first;
  const std::size_t lead = std::max(leading_sender_, first_sender_);
  for (std::size_t turn = 0; turn < open; ++turn) {
    const std::size_t i = lead + turn - (lead + turn < senders_.size() ? 0 : open);
    Sender& sender = senders_[i];
    progressed = sender.advance(state, earliest && i == first) || progressed;
    packed = packed || sender.has_packed();
    if (sender.bytes_handled() < sender.bytes()) {
      share_sent_ = std::min(share_sent_, static_cast<double>(sender.bytes_handled()) /
                                              static_cast<double>(sender.bytes()));
    }
  }
  while (first_sender_ < senders_.size() && senders_[first_sender_].done()) ++first_sender_;
  if (packed) {
    state.run.payload->flush();
    for (Sender& sender : senders_) {
      if (sender.has_packed()) sender.commit(state);
    }
  }
  return progressed;
}

bool Exchange::connect_receivers(RoundState& state, bool earliest, bool known_paths_only) {
  bool progressed = false;
  for (std::size_t i = first_receiver_; i < receivers_.size(); ++i) {
    Receiver& receiver = receivers_[i];
    if (!receiver.is_connecting() || (known_paths_only && !receiver.knows_paths())) continue;
    progressed = receiver.connect(state, earliest && i == first_receiver_) || progressed;
  }
  return progressed;
}

bool Exchange::advance_receivers(RoundState& state, bool earliest, bool idle) {
  bool progressed = false;
  bool unpacked = false;
  for (std::size_t i = first_receiver_; i < receivers_.size(); ++i) {
    Receiver& receiver = receivers_[i];
    if (state.form.in_turn && i > first_receiver_) {
      progressed = (receiver.is_connecting() && receiver.connect(state, false)) || progressed;
      continue;
    }
    // The local copy keeps pace with the packing, which reads the same or nearby memory.
    const bool ahead =
        receiver.is_local() && static_cast<double>(receiver.bytes_handled()) >
                                   share_sent_ * static_cast<double>(receiver.bytes());
    if (ahead && !idle) continue;
    progressed = receiver.advance(state, earliest && i == first_receiver_) || progressed;
    unpacked = unpacked || receiver.has_unpacked();
  }
  if (unpacked) {
    state.run.payload->flush();
    for (Receiver& receiver : receivers_) {
      if (receiver.has_unpacked()) receiver.commit(state);
    }
  }
  while (first_receiver_ < receivers_.size() && receivers_[first_receiver_].done()) {
    ++first_receiver_;
  }
  return progressed;
}

void Exchange::end() {
  for (Sender& sender : senders_) sender.end_round();
}

void Exchange::abandon() noexcept {
  for (Sender& sender : senders_) sender.abandon();
}

}  // namespace ostraka::detail

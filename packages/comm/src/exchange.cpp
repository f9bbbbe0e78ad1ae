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

Exchange::Exchange(Context& context, const RoundPeers& peers, const TransferOptions& options)
    : peers_(peers.sends) {
  const std::int64_t chunks = options.expected_bytes / options.chunk_bytes + 1;
  const bool sends_to_itself = std::count(peers_.begin(), peers_.end(), context.rank()) > 0;
  senders_.reserve(peers.sends.size());
  for (const int peer : peers.sends) {
    senders_.emplace_back(context, peer, static_cast<int>(senders_.size()), chunks);
  }
  receivers_.reserve(peers.receives.size());
  for (const std::vector<int>& terms : peers.receives) {
    std::vector<Inlet> inlets;
    inlets.reserve(terms.size());
    for (const int peer : terms) {
      inlets.emplace_back(context, peer, peer == context.rank() && !sends_to_itself, chunks);
      peers_.push_back(peer);
      has_rings_ = has_rings_ || context.link(peer).inbox;
    }
    receivers_.emplace_back(std::move(inlets), static_cast<int>(receivers_.size()));
  }
}

void Exchange::take_tickets() {
  for (Sender& sender : senders_) sender.take_ticket();
  for (Receiver& receiver : receivers_) receiver.take_tickets();
}

void Exchange::begin(RoundState& state, bool earliest) {
  state.chunk_bytes = chunk_bytes(state);
  state.messages = static_cast<int>(peers_.size());
  first_sender_ = first_receiver_ = 0;
  for (Sender& sender : senders_) sender.begin(state);
  for (Receiver& receiver : receivers_) receiver.begin(state);
  // Receives that are posted before the sends spare MPI from buffering. Looking into a ring this
  // early would only take the cache line away from its writer.
  if (!has_rings_ || !state.options.shared_memory) connect_receivers(state, earliest);
}

bool Exchange::advance(RoundState& state, bool earliest, bool posting_only) {
  const bool sent = advance_senders(state, earliest);
  if (posting_only) return connect_receivers(state, earliest) || sent;
  return advance_receivers(state, earliest, !sent) || sent;
}

bool Exchange::advance_senders(RoundState& state, bool earliest) {
  bool progressed = false;
  bool packed = false;
  share_sent_ = 1;
  for (std::size_t i = first_sender_; i < senders_.size(); ++i) {
    Sender& sender = senders_[i];
    progressed = sender.advance(state, earliest && i == first_sender_) || progressed;
    packed = packed || sender.has_packed();
    if (sender.done() && i == first_sender_) ++first_sender_;
    if (sender.bytes_handled() < sender.bytes()) {
      share_sent_ = std::min(share_sent_, static_cast<double>(sender.bytes_handled()) /
                                              static_cast<double>(sender.bytes()));
    }
  }
  if (packed) {
    state.run.payload->flush();
    for (Sender& sender : senders_) {
      if (sender.has_packed()) sender.commit(state);
    }
  }
  return progressed;
}

bool Exchange::connect_receivers(RoundState& state, bool earliest) {
  bool progressed = false;
  for (std::size_t i = first_receiver_; i < receivers_.size(); ++i) {
    Receiver& receiver = receivers_[i];
    if (!receiver.is_connecting()) continue;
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

void Exchange::add_peers(std::vector<int>& peers) const {
  peers.insert(peers.end(), peers_.begin(), peers_.end());
}

void Exchange::add_silent_peers(std::vector<int>& peers) const {
  for (const Receiver& receiver : receivers_) receiver.add_silent_peers(peers);
  if (!peers.empty()) return;
  for (const Sender& sender : senders_) {
    if (!sender.done()) peers.push_back(sender.peer());
  }
}

void Exchange::abandon() noexcept {
  for (Sender& sender : senders_) sender.abandon();
  for (Receiver& receiver : receivers_) receiver.abandon();
}

}  // namespace ostraka::detail

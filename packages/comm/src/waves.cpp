#include "waves.hpp"

#include <ostraka/sharding/error.hpp>
#include <tuple>

#include "stream_queue.hpp"

namespace ostraka::detail {
namespace {

// Ranks with more peers than this serve them band by band, so that chunks stay large.
constexpr int most_peers_at_once = 32;
constexpr int peers_in_band = 8;

}  // namespace

StreamTransfer::Waves::Waves(const Context& context, RankList members)
    : me_(context.rank()), members_(std::move(members)) {}

void StreamTransfer::Waves::reserve(int most_peers) {
  const auto peers = static_cast<std::size_t>(most_peers);
  entries_.reserve(2 * peers);
  for (auto& messages : messages_) messages.reserve(2 * peers);
  for (auto& seals : seals_) seals.reserve(peers);
  terms_.reserve(peers + 1);
}

std::int64_t StreamTransfer::Waves::chunk_for(const Start& start, int chunks) {
  const std::int64_t limit = start.state.context.settings().message_bytes;
  const std::int64_t share = start.lanes.bytes / chunks;
  return start.state.whole_units(limit > 0 ? std::min(share, limit) : share);
}

void StreamTransfer::Waves::run_round(const Start& start, const StreamRound& round, int number) {
  const RoundForm& form = start.state.form;
  const int peers = std::max(std::min(round.reach.peers, members_.size() - 1), 1);
  const auto units = static_cast<int>(
      std::clamp<std::int64_t>(start.lanes.bytes / form.unit, 1, most_peers_at_once));
  // The terms of a reduction must all be there at once, so they cannot be split into bands.
  const bool is_banded = form.terms == 1 && peers > units;
  const int at_once = is_banded ? std::min(units, peers_in_band) : peers;
  list_entries(start, round, is_banded ? at_once * round.reach.spacing : members_.size());

  std::int64_t longest = 0;
  for (const Entry& entry : entries_) longest = std::max(longest, entry.message.bytes);
  const std::int64_t chunk = chunk_for(start, at_once);
  for (std::int64_t offset = 0; offset < longest; offset += chunk) {
    for (auto first = entries_.begin(); first != entries_.end();) {
      const auto last =
          std::ranges::upper_bound(first, entries_.end(), first->band, {}, &Entry::band);
      run_wave(start, {{first, last}, offset, chunk, number});
      first = last;
    }
  }
}

void StreamTransfer::Waves::list_entries(const Start& start, const StreamRound& round,
                                         int band_width) {
  Payload& payload = *start.state.run.payload;
  const auto band = [&](int sender, int receiver) {
    const int distance = members_.position(receiver) - members_.position(sender);
    return (distance + members_.size() - 1) % members_.size() / band_width;
  };
  entries_.clear();
  for (int i = 0; i < std::ssize(round.peers.sends); ++i) {
    const int& peer = round.peers.sends[i];
    const Message message = payload.outgoing(i);
    if (message.bytes == 0) continue;
    start.state.count(&Traffic::messages, peer, 1);
    entries_.push_back({band(me_, peer), outward, i, {&peer, 1}, message});
  }
  for (int i = 0; i < std::ssize(round.peers.receives); ++i) {
    const std::vector<int>& terms = round.peers.receives[i];
    const Message message = payload.incoming(i);
    if (message.bytes == 0) continue;
    if (terms.size() == 1 && terms[0] == me_) {
      const Arrival own{me_};
      payload.unpack(i, 0, message.bytes, {&own, 1});
    } else {
      entries_.push_back({band(terms[0], me_), inward, i, terms, message});
    }
  }
  std::ranges::sort(entries_, {}, [](const Entry& entry) {
    return std::tuple(entry.band, entry.direction, entry.index);
  });
}

void StreamTransfer::Waves::add_seals(const Start& start, const Wave& wave) {
  for (const Entry& entry : wave.entries) {
    std::uint64_t* words = entry.direction == outward ? start.seals.outgoing : start.seals.incoming;
    std::vector<std::uint64_t>& seals = seals_[entry.direction];
    for (const int peer : entry.peers) {
      if (peer == me_) continue;
      messages_[entry.direction].push_back(
          {peer, reinterpret_cast<std::byte*>(words + seals.size()), sizeof *words});
      seals.push_back(start.run.add_message(peer, entry.direction, wave.round,
                                            entry.message.bytes > wave.chunk));
    }
  }
  start.seals.stamp(seals_[outward], StreamQueue::instance().serials());
}

void StreamTransfer::Waves::add_chunks(const Start& start, const Wave& wave) {
  std::array<std::int64_t, 2> used{};
  for (const Entry& entry : wave.entries) {
    const std::int64_t bytes = wave.bytes_of(entry);
    const bool sends = entry.direction == outward;
    for (const int peer : entry.peers) {
      if (bytes <= 0 || peer == me_) continue;
      std::byte* data = entry.message.contiguous;
      if (data != nullptr) {
        data += wave.offset;
      } else {
        data = (sends ? start.lanes.sends : start.lanes.receives) + used[entry.direction];
        if ((used[entry.direction] += wave.chunk) > start.lanes.bytes) {
          throw Error("a round has more peers than its plan allows for");
        }
        if (sends) start.state.run.payload->pack(entry.index, wave.offset, bytes, data, false);
      }
      messages_[entry.direction].push_back({peer, data, bytes});
      start.state.count(sends ? &Traffic::bytes_sent : &Traffic::bytes_received, peer, bytes);
    }
  }
}

void StreamTransfer::Waves::run_wave(const Start& start, const Wave& wave) {
  Payload& payload = *start.state.run.payload;
  for (auto& messages : messages_) messages.clear();
  for (auto& seals : seals_) seals.clear();
  if (wave.offset == 0) add_seals(start, wave);
  add_chunks(start, wave);
  if (messages_[outward].empty() && messages_[inward].empty()) return;
  payload.flush();
  make_room_on_stream(start.stream);
  start.run.transport().exchange(messages_[outward], messages_[inward], start.stream);
  start.run.place_call();
  start.seals.check(seals_[inward], StreamQueue::instance().serials());

  const StreamMessage* next = messages_[inward].data() + seals_[inward].size();
  for (const Entry& entry : wave.entries) {
    const std::int64_t bytes = wave.bytes_of(entry);
    if (entry.direction == outward || bytes <= 0) continue;
    terms_.clear();
    for (const int peer : entry.peers) {
      terms_.push_back({peer, entry.message.format, peer == me_ ? nullptr : next++->data});
    }
    if (entry.message.contiguous == nullptr)
      payload.unpack(entry.index, wave.offset, bytes, terms_);
  }
  payload.flush();
}

}  // namespace ostraka::detail

// What a stream transfer waits for, for probes and stall reports. The host cannot see how far the
// device is, so these follow from the order alone: a stream runs one transfer after the other, and
// within a transfer one call after the other.
#include <algorithm>

#include "stream_queue.hpp"

namespace ostraka::detail {

const StreamRun::Message* StreamRun::find(const Dependency& message) const {
  const auto called = std::span(messages_).first(called_);
  const auto found = std::ranges::find_if(called, [&](const Message& own) {
    return own.channel == message.channel &&
           (is_collective_ || own.number == message.index / needs);
  });
  return found == called.end() ? nullptr : &*found;
}

void StreamRun::add_messages(std::size_t count, Need need, Dependencies& list) const {
  // A probe takes one path, so each entry that leads nowhere new makes a cycle harder to find.
  std::vector<std::pair<const Link*, std::size_t>> senders;
  for (const Message& message : std::span(messages_).first(count)) {
    if (message.channel->direction == outward) continue;
    senders.emplace_back(message.channel->link, message.first_of_call);
    if (message.granted < need) list.push_back(message.dependency(need));
  }
  if (is_collective_) return;
  std::ranges::sort(senders);
  for (const Message& message : std::span(messages_).first(count)) {
    const std::pair<const Link*, std::size_t> receiver(message.channel->link,
                                                       message.first_of_call);
    if (message.granted >= need || std::ranges::binary_search(senders, receiver)) continue;
    list.push_back(message.dependency(need));
  }
}

bool StreamRun::add_earlier_runs(Dependencies& list) const {
  const std::size_t before = list.size();
  for (const StreamRun& earlier : StreamQueue::instance().open_runs()) {
    if (&earlier == this || list.size() > before) break;
    earlier.add_messages(earlier.called_, all_chunks, list);
  }
  return list.size() > before;
}

void StreamRun::add_dependencies(Dependencies& list) const {
  if (is_over || add_earlier_runs(list)) return;
  add_messages(called_, mark != 0 ? all_chunks : first_chunk, list);
}

void StreamRun::add_connections(Dependencies& list) const {
  for (const Message& message : std::span(messages_).first(called_)) {
    if (message.connects && message.granted < call) list.push_back(message.dependency(call));
  }
}

void StreamRun::add_messages_before(const Message& own, Need need, std::uint32_t hops,
                                    Dependencies& list) const {
  if (need > call && add_earlier_runs(list)) return;
  // No message of a call leaves before all its peers are connected.
  if (need > call && own.first_of_call == messages_[called_ - 1].first_of_call) {
    add_connections(list);
  }
  if (is_collective_) {
    const Message& ring = messages_.back();
    if (hops > 0) list.push_back({ring.channel, (hops - 1) * needs + need});
  } else if (need == all_chunks && own.is_chunked) {
    const auto called = std::span(messages_).first(called_);
    const auto end_of_round = std::ranges::upper_bound(called, own.round, {}, &Message::round);
    add_messages(end_of_round - called.begin(), first_chunk, list);
  } else if (need > call) {
    add_messages(own.first_of_call, first_chunk, list);
  }
}

Awaited::Stage StreamRun::add_dependencies_of(const Dependency& message, Dependencies& list) const {
  if (is_over) return Stage::over;
  const Message* own = find(message);
  if (own == nullptr) {
    if (mark != 0) return Stage::over;
    StreamQueue::instance().add_dependencies_of_host(list);
    return Stage::under_way;
  }
  const std::size_t before = list.size();
  add_messages_before(*own, static_cast<Need>(message.index % needs), message.index / needs, list);
  if (message.channel->direction == inward && !message.channel->heard) return Stage::needs_packet;
  // A message that nothing holds up is as good as over.
  return list.size() > before ? Stage::under_way : Stage::over;
}

void StreamRun::note_closed(const Dependency& message) const {
  const Message* own = find(message);
  if (own == nullptr || own->number != message.index / needs) return;
  own->granted = std::max(own->granted, static_cast<Need>(message.index % needs));
}

}  // namespace ostraka::detail

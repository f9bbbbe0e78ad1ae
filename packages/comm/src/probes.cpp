#include "probes.hpp"

#include <algorithm>
#include <bit>
#include <ostraka/comm/detail/collective_call.hpp>
#include <ostraka/sharding/error.hpp>

#include "endpoint.hpp"
#include "mpi_support.hpp"

namespace ostraka::detail {

/// A probe's content, before the name of its call. A probe takes one path, which its priority
/// fixes, and notices a cycle by coming back to a checkpoint that it moves at each power of two
/// (Brent). Ranks drop probes of a lower priority than they have seen, so each passes on few,
/// however many are stalled.
struct Prober::Trail {
  std::uint64_t priority = 0;  ///< Zero for a probe that is not to be passed on.
  std::uint64_t hops = 0;
  std::uint64_t checkpoint = 0;
  std::uint64_t laps = 0;
  std::uint64_t errors = 0;  ///< Of the channel that it asks about.
  std::uint64_t direction = outward;
};

namespace {

template <class Trail>
void send_probe(const Dependency& message, Trail trail, std::string_view call) {
  constexpr std::size_t longest_call = 300;
  const Channel& channel = *message.channel;
  trail.errors = channel.errors;
  trail.direction = channel.direction == outward ? inward : outward;
  channel.link->endpoint.tell(*channel.link,
                              {.ticket = channel.ticket,
                               .fingerprint = channel.fingerprint,
                               .index = message.index,
                               .kind = Envelope::Kind::probe},
                              as_record(trail).append(call.substr(0, longest_call)));
}

/// The peer is done with a message, so all that it sent of it has come.
void check_closed(Link& link, const Envelope& answer) {
  const Channel* channel = link.sides[inward].find(answer.ticket);
  if (channel == nullptr) return;
  if (!channel->packets.empty()) return channel->owner->note_closed({channel, answer.index});
  // The packet may be behind one that a third rank is still writing.
  if (link.outbox && !link.endpoint.outbox()->queue().drained()) return;
  Dependencies unused;
  const Awaited::Stage stage = channel->owner->add_dependencies_of({channel, answer.index}, unused);
  if (stage == Awaited::Stage::needs_packet) link.report_mismatch();
}

}  // namespace

RankState& rank_state() {
  static RankState state;
  return state;
}

void Prober::send_probes(const Awaited& awaited) {
  constexpr std::size_t most_probes = 32;
  priority_ = random_number() | 1U;
  Dependencies messages;
  awaited.add_dependencies(messages);
  const std::string call = awaited.describe();
  for (std::size_t i = 0; i < std::min(messages.size(), most_probes); ++i) {
    const Dependency& message = messages[(priority_ / 2 + i) % messages.size()];
    const Awaited* owner = message.channel->owner;
    send_probe(message, Trail{i == 0 ? priority_ : 0},
               owner == &awaited ? call : owner->describe());
  }
}

void Prober::answer(const Awaited* blocked) {
  for (Endpoint* endpoint : Endpoint::all()) {
    if (endpoint->inquiries().empty()) continue;
    while (endpoint->receive_from_node()) continue;
    PacketList inquiries = std::exchange(endpoint->inquiries(), {});
    while (const Packet packet = inquiries.take_first()) {
      Link& link = endpoint->link(packet.peer());
      if (packet.envelope().kind == Envelope::Kind::probe) {
        answer_probe(link, packet, blocked);
      } else if (packet.envelope().kind == Envelope::Kind::taken) {
        const Channel* channel = link.sides[outward].find(packet.envelope().ticket);
        if (channel != nullptr) channel->owner->note_closed({channel, packet.envelope().index});
      } else if (endpoint->trouble().empty()) {
        check_closed(link, packet.envelope());
      }
    }
  }
}

void Prober::answer_probe(Link& link, const Packet& probe, const Awaited* blocked) {
  Endpoint& endpoint = link.endpoint;
  const Envelope& asked = probe.envelope();
  const auto trail = from_record<Trail>(probe.text());
  const Link::Side& side = link.sides[trail.direction];
  const Channel* channel = endpoint.trouble().empty() ? side.find(asked.ticket) : nullptr;
  if (channel != nullptr && channel->fingerprint != asked.fingerprint) {
    link.report_mismatch(probe.text(sizeof trail));
  }
  // A new mesh is how ranks recover from a failure, so that is no news to a rank that makes one.
  const bool for_mesh = asked.ticket == Channel::no_ticket;
  if (!for_mesh && !endpoint.trouble().empty()) return endpoint.tell_failure(link);

  Dependencies next;
  if (asked.ticket >= side.next_ticket) {
    if (rank_state().finalizing || (!for_mesh && link.errors > trail.errors)) {
      return endpoint.tell_divergence(link, rank_state().finalizing);
    }
    if (blocked != nullptr && !(for_mesh && rank_state().making_mesh)) {
      blocked->add_dependencies_for(link, next);
    }
  } else if (const Dependency message{channel, asked.index};
             channel != nullptr &&
             channel->owner->add_dependencies_of(message, next) != Awaited::Stage::over) {
    std::erase(next, message);  // Both ends are at it, so it is in flight.
  } else {
    const auto kind = trail.direction == outward ? Envelope::Kind::closed : Envelope::Kind::taken;
    return endpoint.tell(link, {.ticket = asked.ticket, .index = asked.index, .kind = kind}, {});
  }
  pass_on(link, probe, next);
}

void Prober::pass_on(Link& link, const Packet& probe, const Dependencies& next) {
  static const std::uint64_t process = random_number();
  auto trail = from_record<Trail>(probe.text());
  if (next.empty() || priority_ == 0 || trail.priority < priority_) return;
  priority_ = trail.priority;
  const Fingerprint here = Fingerprint() + process + reinterpret_cast<std::uintptr_t>(&link) +
                           trail.direction + probe.envelope().ticket + probe.envelope().index;
  const Dependency& onward = next[(here + trail.priority).value() % next.size()];
  // A rank that is making a mesh stays at it, so that the others can join it once they have thrown.
  if (onward.channel->ticket == Channel::no_ticket) return send_probe(onward, trail, "Mesh");
  // The second lap lets a send finish that MPI was about to buffer.
  if (here.value() == trail.checkpoint && ++trail.laps == 2) {
    const std::string deadlock =
        "the ranks wait for each other in a cycle: " + name_ranks({link.peer}) +
        " waits for this one in " + std::string(probe.text(sizeof trail)) + ", and this one for " +
        name_ranks({onward.channel->link->peer}) + " in " + onward.channel->owner->describe() +
        "; make the calls in one order on all ranks, or start each before waiting for any and " +
        "give them enough workspace (OSTRAKA_WORKSPACE)";
    link.endpoint.report(deadlock);
    throw CommError(deadlock);
  }
  if (std::has_single_bit(++trail.hops)) {
    trail.checkpoint = here.value();
    trail.laps = 0;
  }
  send_probe(onward, trail, onward.channel->owner->describe());
}

void answer_probes() {
  begin_sweep();
  for (Endpoint* endpoint : Endpoint::all()) endpoint->drain();
  Prober().answer(nullptr);
}

}  // namespace ostraka::detail

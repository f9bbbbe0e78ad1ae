#include "link.hpp"

#include <algorithm>

#include "endpoint.hpp"
#include "mpi_support.hpp"

namespace ostraka::detail {

void Channel::open(std::uint64_t call) {
  static std::uint64_t uses = 0;
  Link::Side& side = link->sides[direction];
  side.open.push_back(this);
  ticket = side.next_ticket++;
  link->last_use = ++uses;
  // A rank that has thrown out of a call alone must not pair its next call with the others' last.
  errors = link->errors;
  fingerprint = call + errors;
  heard = false;
  link->check_divergence(*this);

  PacketList& early = link->early;
  while (direction == inward && !early.empty() && early.first().ticket == ticket) {
    accept(early.take_first());
  }
}

void Channel::close() {
  std::vector<Channel*>& open = link->sides[direction].open;
  open.erase(std::find(open.begin(), open.end(), this));
  if (packets.empty()) return;
  link->report_mismatch();
  packets = {};
}

void Channel::accept(Packet packet) {
  constexpr std::uint64_t most_errors_apart = 1 << 16;
  const std::uint64_t apart = packet.envelope().fingerprint - fingerprint;
  if (apart >= most_errors_apart) return link->report_mismatch();
  // The same call, after more errors. Its notice of them goes by MPI, which may be slower.
  if (apart > 0) return link->endpoint.report(name_ranks({link->peer}) + " " + met_an_error);
  packets.append(std::move(packet));
  heard = true;
}

Channel* Link::Side::find(std::uint64_t ticket) const {
  const auto found =
      std::partition_point(open.begin(), open.end(), [&](auto* c) { return c->ticket < ticket; });
  return found != open.end() && (*found)->ticket == ticket ? *found : nullptr;
}

Link::Link(Endpoint& link_endpoint, int link_peer) : endpoint(link_endpoint), peer(link_peer) {
  constexpr std::size_t expected_channels = 16;
  for (Side& side : sides) side.open.reserve(expected_channels);
}

void Link::deliver(Packet packet) {
  const std::uint64_t ticket = packet.envelope().ticket;
  if (ticket < sides[inward].next_ticket) {
    Channel* channel = sides[inward].find(ticket);
    return channel != nullptr ? channel->accept(std::move(packet)) : report_mismatch();
  }
  early.insert_by_ticket(std::move(packet));
}

void Link::note_divergence(const Divergence& word, std::string_view cause) {
  if (word.errors <= divergence.errors) return;
  divergence = word;
  divergence_cause = cause;
  for (const Side& side : sides) {
    for (const Channel* channel : side.open) check_divergence(*channel);
  }
}

void Link::check_divergence(const Channel& channel) {
  if (channel.errors < divergence.errors &&
      channel.ticket >= divergence.tickets[channel.direction]) {
    endpoint.report(name_ranks({peer}) + " " + divergence_cause, true);
  }
}

void Link::report_mismatch(std::string_view theirs) {
  std::string text =
      name_ranks({peer}) + " made another call in this place, or passed other tensors";
  if (!theirs.empty()) text += " (" + std::string(theirs) + ")";
  if (errors > divergence.errors) {
    text += ", or did not meet this rank's last error (" + endpoint.last_error() + ")";
  }
  text += "; OSTRAKA_CHECK=1 compares all ranks' calls";
  endpoint.report(text);
}

}  // namespace ostraka::detail

// A round that the transport does as a collective, a chunk of each member's share at a time.
#include "stream_queue.hpp"
#include "waves.hpp"

namespace ostraka::detail {
namespace {

/// Where the first of some messages starts, if they lie one after the other.
template <class MessageOf>
std::byte* start_of_row(int count, const MessageOf& message_of) {
  const Message first = message_of(0);
  for (int i = 1; i < count && first.contiguous != nullptr; ++i) {
    if (message_of(i).contiguous != first.contiguous + i * first.bytes) return nullptr;
  }
  return first.contiguous;
}

/// As the direct plan would be counted, whatever algorithm the library picks.
void count_collective(const RoundState& state, const CollectiveCall& call, std::int64_t share) {
  const int members = call.group.size();
  const bool two_rounds = call.kind == CollectiveKind::all_reduce;
  const std::int64_t moved = (members - 1) * (two_rounds ? 2 * share / members : share);
  constexpr int others = -1;
  state.count(&Traffic::bytes_sent, others, moved);
  state.count(&Traffic::bytes_received, others, moved);
  state.count(&Traffic::messages, others, std::int64_t{members - 1} * (two_rounds ? 2 : 1));
}

}  // namespace

std::array<int, 2> StreamTransfer::Waves::ring(const CollectiveCall& call) const {
  const int members = call.group.size();
  const int position = call.group.position(me_);
  return {call.group[(position + 1) % members], call.group[(position + members - 1) % members]};
}

void StreamTransfer::Waves::run_collective(const Start& start, const CollectiveCall& call,
                                           bool is_whole) {
  Payload& payload = *start.state.run.payload;
  const int members = call.group.size();
  const int inputs = call.kind == CollectiveKind::reduce_scatter ? members : 1;
  const int outputs = call.kind == CollectiveKind::all_gather ? members : 1;
  const std::int64_t share = payload.outgoing(0).bytes;
  const std::int64_t chunk = is_whole ? share : chunk_for(start, std::max(inputs, outputs));
  const auto in_place = [&](int count, const auto& message_of) {
    return count == 1 || chunk >= share ? start_of_row(count, message_of) : nullptr;
  };
  std::byte* const source = in_place(inputs, [&](int i) { return payload.outgoing(i); });
  std::byte* const target = in_place(outputs, [&](int i) { return payload.incoming(i); });

  // Each member adds the seal for the next and takes off that of the one before. So the sum, which
  // all get, is zero only if every pair of neighbours agrees.
  const std::array<int, 2> neighbours = ring(call);
  std::uint64_t seal = start.run.add_message(neighbours[outward], outward, 0, false);
  seal -= start.run.add_message(neighbours[inward], inward, 0, false);
  const Seals::Serials serials = StreamQueue::instance().serials();
  start.seals.stamp({&seal, 1}, serials);

  for (std::int64_t offset = 0; offset < share; offset += chunk) {
    const std::int64_t bytes = std::min(chunk, share - offset);
    for (int i = 0; i < inputs && source == nullptr; ++i) {
      payload.pack(i, offset, bytes, start.lanes.sends + i * bytes, false);
    }
    payload.flush();
    make_room_on_stream(start.stream);
    const CollectiveBuffers buffers{source != nullptr ? source + offset : start.lanes.sends,
                                    target != nullptr ? target + offset : start.lanes.receives,
                                    bytes, offset == 0 ? start.seals.outgoing : nullptr,
                                    start.seals.incoming};
    start.run.place_collective(members,
                               start.run.transport().collective(call, buffers, start.stream));
    for (int i = 0; i < outputs && target == nullptr; ++i) {
      const Arrival arrival{call.group[i], payload.incoming(i).format,
                            start.lanes.receives + i * bytes};
      payload.unpack(i, offset, bytes, {&arrival, 1});
    }
    payload.flush();
  }
  const std::uint64_t zero = 0;
  start.seals.check({&zero, 1}, serials);
  count_collective(start.state, call, share);
}

}  // namespace ostraka::detail

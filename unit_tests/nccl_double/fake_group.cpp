#include "fake_group.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <list>

#include "fake_device.hpp"

namespace nccl_double {
namespace {

std::size_t bytes_of(const Envelope& envelope) {
  constexpr std::array<std::size_t, 6> sizes{1, 4, 8, 8, 4, 8};
  return sizes.at(envelope.type) * envelope.count;
}

Topic topic_of(const Call& call) {
  return call.envelope.kind == Kind::message ? Topic::message : Topic::collective;
}

template <class T>
void combine_as(const Call& call, const char* term) {
  const ncclRedOp_t op = call.envelope.op;
  for (int i = 0; i < call.envelope.count; ++i) {
    T value;
    std::memcpy(&value, term + i * sizeof(T), sizeof(T));
    T& total = static_cast<T*>(call.output)[i];
    if (op == ncclSum || op == ncclProd) total = op == ncclSum ? total + value : total * value;
    if (op == ncclMax || op == ncclMin) total = (op == ncclMax) == (total < value) ? value : total;
  }
}

void combine(const Call& call, const char* term) {
  if (call.envelope.type == ncclUint8) combine_as<std::uint8_t>(call, term);
  if (call.envelope.type == ncclInt32) combine_as<std::int32_t>(call, term);
  if (call.envelope.type == ncclInt64) combine_as<std::int64_t>(call, term);
  if (call.envelope.type == ncclUint64) combine_as<std::uint64_t>(call, term);
  if (call.envelope.type == ncclFloat32) combine_as<float>(call, term);
  if (call.envelope.type == ncclFloat64) combine_as<double>(call, term);
}

}  // namespace

Group::~Group() {
  // Sends that nobody has received may still read their buffers.
  static auto* const abandoned = new std::list<std::deque<std::string>>;
  if (std::ranges::count(sends_, MPI_REQUEST_NULL) == std::ssize(sends_)) return;
  for (MPI_Request& send : sends_) {
    if (send != MPI_REQUEST_NULL) MPI_Request_free(&send);
  }
  abandoned->push_back(std::move(outgoing_));
}

void Group::post() {
  for (const Call& call : calls) {
    const std::size_t bytes = bytes_of(call.envelope);
    for (int peer = 0; peer < comm->size(); ++peer) {
      if (call.envelope.kind == Kind::message && peer != call.peer) continue;
      const int world_rank = comm->world_ranks[peer];
      if (call.output != nullptr) expected_.push_back({world_rank, &call});
      if (call.input == nullptr) continue;
      const std::size_t offset = call.envelope.kind == Kind::reduce_scatter ? peer * bytes : 0;
      std::string& data =
          outgoing_.emplace_back(reinterpret_cast<const char*>(&call.envelope), sizeof(Envelope));
      data.append(static_cast<const char*>(call.input) + offset, bytes);
      // Synchronous, since NCCL's send does not end before its receive has begun.
      MPI_Issend(data.data(), static_cast<int>(data.size()), MPI_BYTE, world_rank,
                 comm->tag(topic_of(call)), Device::instance().comm(), &sends_.emplace_back());
    }
  }
}

bool Group::receive() {
  std::set<int> behind;
  for (Expected& expected : expected_) {
    if (!expected.bytes.empty()) continue;
    if (behind.contains(expected.world_rank) ||
        !comm->receive(expected.world_rank, topic_of(*expected.call), expected.bytes)) {
      behind.insert(expected.world_rank);
      continue;
    }
    const Envelope& mine = expected.call->envelope;
    if (std::memcmp(expected.bytes.data(), &mine, sizeof mine) == 0) continue;
    const bool same_call =
        std::memcmp(expected.bytes.data(), &mine, offsetof(Envelope, count)) == 0;
    Device::instance().note_misuse(same_call ? "unmatched sizes" : "calls in different orders");
    is_stuck_ = true;
    return false;
  }
  return behind.empty();
}

void Group::deliver() const {
  for (const Call& call : calls) {
    std::vector<const char*> parts;
    for (const Expected& expected : expected_) {
      if (expected.call == &call) parts.push_back(expected.bytes.data() + sizeof(Envelope));
    }
    const bool reduces = call.envelope.kind > Kind::all_gather;
    const std::size_t bytes = bytes_of(call.envelope);
    // A vendor is free to reduce in any order, so this one goes backwards.
    if (reduces) std::reverse(parts.begin(), parts.end());
    for (std::size_t i = 0; i < parts.size(); ++i) {
      if (reduces && i > 0) {
        combine(call, parts[i]);
      } else {
        std::memcpy(static_cast<char*>(call.output) + i * bytes, parts[i], bytes);
      }
    }
  }
}

bool Group::advance() {
  if (is_stuck_ || Device::instance().error != ncclSuccess || number != comm->groups_finished) {
    return false;
  }
  if (!std::exchange(is_posted_, true)) post();
  if (!receive()) return false;
  int sent = 0;
  MPI_Testall(static_cast<int>(sends_.size()), sends_.data(), &sent, MPI_STATUSES_IGNORE);
  if (sent == 0) return false;
  deliver();
  ++comm->groups_finished;
  return true;
}

}  // namespace nccl_double

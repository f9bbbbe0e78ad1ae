#include "fake_stream.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <set>
#include <thread>

namespace nccl_double {
namespace {

std::size_t bytes_of(const Envelope& envelope) {
  constexpr std::array<std::size_t, 5> sizes{1, 4, 8, 4, 8};
  return sizes.at(envelope.type) * envelope.count;
}

template <class T>
void combine_as(const Call& call, const std::string& term) {
  for (int i = 0; i < call.envelope.count; ++i) {
    T value;
    std::memcpy(&value, term.data() + i * sizeof(T), sizeof(T));
    T& total = static_cast<T*>(call.output)[i];
    const std::array<T, 4> results{T(total + value), T(total * value), std::max(total, value),
                                   std::min(total, value)};
    total = results.at(call.envelope.op);
  }
}

void combine(const Call& call, const std::string& term) {
  if (call.envelope.type == ncclUint8) combine_as<std::uint8_t>(call, term);
  if (call.envelope.type == ncclInt32) combine_as<std::int32_t>(call, term);
  if (call.envelope.type == ncclInt64) combine_as<std::int64_t>(call, term);
  if (call.envelope.type == ncclFloat32) combine_as<float>(call, term);
  if (call.envelope.type == ncclFloat64) combine_as<double>(call, term);
}

}  // namespace

Device& Device::instance() {
  static auto* const device = new Device;
  return *device;
}

void Device::reset() {
  // Sends that nobody received may still read their buffers.
  std::deque<std::string> abandoned = std::move(outgoing_);
  *this = {};
  outgoing_ = std::move(abandoned);
  MPI_Comm_dup(MPI_COMM_WORLD, &comm_);
}

void Device::enqueue(Group group) {
  for (const Call& call : group) ++(call.envelope.kind == Kind::message ? messages : collectives);
  if (error == ncclSuccess) queue_.push_back(std::move(group));
}

void Device::post(const Group& group) {
  for (const Call& call : group) {
    const bool message = call.envelope.kind == Kind::message;
    const std::size_t bytes = bytes_of(call.envelope);
    for (int peer = 0; peer < std::ssize(call.comm->world_ranks); ++peer) {
      if (message && peer != call.peer) continue;
      const int world_rank = call.comm->world_ranks[peer];
      if (call.output != nullptr) expected_.push_back({world_rank, &call});
      if (call.input == nullptr) continue;
      const std::size_t offset = call.envelope.kind == Kind::reduce_scatter ? peer * bytes : 0;
      std::string& data =
          outgoing_.emplace_back(reinterpret_cast<const char*>(&call.envelope), sizeof(Envelope));
      data.append(static_cast<const char*>(call.input) + offset, bytes);
      // Synchronous, since NCCL's send does not end before its receive has begun.
      MPI_Issend(data.data(), static_cast<int>(data.size()), MPI_BYTE, world_rank, 0, comm_,
                 &sends_.emplace_back());
    }
  }
}

bool Device::receive() {
  std::set<int> behind;
  for (Expected& expected : expected_) {
    if (expected.arrived) continue;
    int ready = 0;
    MPI_Status status;
    if (!behind.contains(expected.world_rank)) {
      MPI_Iprobe(expected.world_rank, 0, comm_, &ready, &status);
    }
    if (ready == 0) {
      behind.insert(expected.world_rank);
      continue;
    }
    int bytes = 0;
    MPI_Get_count(&status, MPI_BYTE, &bytes);
    std::string data(bytes, '\0');
    MPI_Recv(data.data(), bytes, MPI_BYTE, expected.world_rank, 0, comm_, MPI_STATUS_IGNORE);
    const Envelope& mine = expected.call->envelope;
    if (std::memcmp(data.data(), &mine, sizeof mine) != 0) {
      const bool same_call = std::memcmp(data.data(), &mine, offsetof(Envelope, count)) == 0;
      fail(ncclInvalidUsage, same_call ? "unmatched sizes" : "calls in different orders");
      return false;
    }
    expected.payload = data.substr(sizeof mine);
    expected.arrived = true;
  }
  return behind.empty();
}

void Device::deliver(const Group& group) {
  for (const Call& call : group) {
    std::vector<const std::string*> parts;
    for (const Expected& expected : expected_) {
      if (expected.call == &call) parts.push_back(&expected.payload);
    }
    const bool reduces = call.envelope.kind > Kind::all_gather;
    // A vendor is free to reduce in any order, so this one goes backwards.
    if (reduces) std::reverse(parts.begin(), parts.end());
    for (std::size_t i = 0; i < parts.size(); ++i) {
      if (reduces && i > 0) {
        combine(call, *parts[i]);
      } else {
        parts[i]->copy(static_cast<char*>(call.output) + i * parts[i]->size(), parts[i]->size());
      }
    }
  }
}

void Device::advance() {
  while (!queue_.empty()) {
    if (!posted_) post(queue_.front());
    posted_ = true;
    int sent = 0;
    if (!receive()) return;
    MPI_Testall(static_cast<int>(sends_.size()), sends_.data(), &sent, MPI_STATUSES_IGNORE);
    if (sent == 0) return;
    deliver(queue_.front());
    outgoing_.resize(outgoing_.size() - sends_.size());
    sends_.clear();
    expected_.clear();
    queue_.pop_front();
    posted_ = false;
    ++finished_;
  }
}

void Device::synchronize() {
  const double start = MPI_Wtime();
  for (advance(); !queue_.empty(); advance()) {
    if (MPI_Wtime() - start > patience_seconds) fail(ncclRemoteError, "no matching call");
    std::this_thread::yield();
  }
}

void Device::fail(ncclResult_t result, const std::string& text) {
  if (error == ncclSuccess) error_text = text;
  if (error == ncclSuccess) error = result;
  finished_ = enqueued();
  queue_.clear();
  for (MPI_Request& send : sends_) {
    if (send != MPI_REQUEST_NULL) MPI_Request_free(&send);
  }
  sends_.clear();
  expected_.clear();
  posted_ = false;
}

}  // namespace nccl_double

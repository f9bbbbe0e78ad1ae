#include "mpi_port.hpp"

#include <algorithm>
#include <cstring>

#include "mpi_support.hpp"

namespace ostraka::detail {
namespace {

std::uint64_t sweep = 1;

std::uint64_t count_chunk_tags(MPI_Comm comm) {
  constexpr int guaranteed = 32767;
  int* attribute = nullptr;
  int found = 0;
  MPI_Comm_get_attr(comm, MPI_TAG_UB, static_cast<void*>(&attribute), &found);
  int largest = found != 0 ? *attribute : guaranteed;
  check_mpi(MPI_Allreduce(MPI_IN_PLACE, &largest, 1, MPI_INT, MPI_MIN, comm), "MPI_Allreduce");
  return largest - first_chunk_tag + 1;
}

}  // namespace

void begin_sweep() { ++sweep; }

MpiPort::MpiPort(MPI_Comm comm, std::int64_t capacity)
    : buffer_bytes_(static_cast<std::int64_t>(sizeof(Envelope)) + capacity),
      inbox_(new std::byte[posted_receives * buffer_bytes_]) {
  check_mpi(MPI_Comm_dup(comm, &comm_), "MPI_Comm_dup");
  MPI_Comm_set_errhandler(comm_, MPI_ERRORS_RETURN);
  const std::uint64_t tags = count_chunk_tags(comm_);
  ticket_window_ = std::clamp<std::uint64_t>(tags >> 12U, 1U << 10U, 1U << 16U);
  fingerprint_tags_ = tags / ticket_window_;
  for (std::size_t slot = 0; slot < posted_receives; ++slot) post_receive(slot);
}

int MpiPort::chunk_tag(std::uint64_t ticket, std::uint64_t fingerprint) const {
  return first_chunk_tag + static_cast<int>(fingerprint % fingerprint_tags_ * ticket_window_ +
                                            ticket % ticket_window_);
}

void MpiPort::reserve_requests(std::size_t count) {
  requests_.reserve(count);
  operations_.reserve(count);
  completed_.reserve(count);
}

MPI_Request* MpiPort::add(Operation operation) {
  if (requests_.size() == requests_.capacity()) reserve_requests(2 * requests_.size() + 1);
  ++*operation.open;
  operations_.push_back(std::move(operation));
  tested_in_sweep_ = 0;
  return &requests_.emplace_back(MPI_REQUEST_NULL);
}

void MpiPort::send(Packet packet, int& open) {
  MPI_Request* request = add({&open, std::move(packet), false});
  ++packets_under_way_;
  const Packet& sent = operations_.back().packet;
  check_mpi(MPI_Isend(&sent.envelope(), sent.wire_bytes(), MPI_BYTE, sent.peer(), packet_tag, comm_,
                      request),
            "MPI_Isend");
  ++packet_balance_;
}

void MpiPort::send_chunk(const std::byte* data, std::int64_t bytes, int peer, int tag, int& open) {
  check_mpi(
      MPI_Isend(data, static_cast<int>(bytes), MPI_BYTE, peer, tag, comm_, add({&open, {}, false})),
      "MPI_Isend");
}

void MpiPort::receive_chunk(std::byte* data, std::int64_t bytes, int peer, int tag, int& open) {
  check_mpi(
      MPI_Irecv(data, static_cast<int>(bytes), MPI_BYTE, peer, tag, comm_, add({&open, {}, true})),
      "MPI_Irecv");
}

void MpiPort::test_requests() {
  if (requests_.empty() || tested_in_sweep_ == sweep) return;
  tested_in_sweep_ = sweep;
  completed_.resize(requests_.size());
  int count = 0;
  check_mpi(MPI_Testsome(static_cast<int>(requests_.size()), requests_.data(), &count,
                         completed_.data(), MPI_STATUSES_IGNORE),
            "MPI_Testsome");
  if (count <= 0) return;
  std::size_t kept = 0;
  for (std::size_t i = 0; i < requests_.size(); ++i) {
    Operation operation = std::move(operations_[i]);
    if (requests_[i] != MPI_REQUEST_NULL) {
      requests_[kept] = requests_[i];
      operations_[kept++] = std::move(operation);
      continue;
    }
    --*operation.open;
    if (operation.packet) --packets_under_way_;
  }
  requests_.resize(kept);
  operations_.resize(kept);
}

void MpiPort::post_receive(std::size_t slot) {
  check_mpi(MPI_Irecv(inbox_buffer(slot), static_cast<int>(buffer_bytes_), MPI_BYTE, MPI_ANY_SOURCE,
                      packet_tag, comm_, &receives_[slot]),
            "MPI_Irecv");
}

Packet MpiPort::receive() {
  if (inbox_empty_in_sweep_ == sweep || !inbox_) return {};
  // MPI fills receives in the order in which they were posted.
  MPI_Status status;
  if (!has_completed(receives_[oldest_receive_], &status)) {
    inbox_empty_in_sweep_ = sweep;
    return {};
  }
  const std::byte* buffer = inbox_buffer(oldest_receive_);
  Envelope envelope;
  std::memcpy(&envelope, buffer, sizeof envelope);
  Packet packet(status.MPI_SOURCE, envelope);
  std::memcpy(packet.content(), buffer + sizeof envelope, envelope.content_bytes);
  post_receive(oldest_receive_);
  oldest_receive_ = (oldest_receive_ + 1) % posted_receives;
  --packet_balance_;
  return packet;
}

void MpiPort::abandon_requests() noexcept {
  for (std::size_t i = 0; i < requests_.size(); ++i) {
    if (operations_[i].packet) abandoned_.append(std::move(operations_[i].packet));
    if (requests_[i] == MPI_REQUEST_NULL) continue;
    if (operations_[i].receives) MPI_Cancel(&requests_[i]);
    MPI_Request_free(&requests_[i]);
  }
  requests_.clear();
  operations_.clear();
}

bool MpiPort::has_room_for(const RankList& group) const {
  // Some MPIs have only 2,048 communicators for a process.
  constexpr std::size_t most_groups = 64;
  return group_comms_.size() < most_groups ||
         std::ranges::count(group_comms_, group, &GroupComm::group) > 0;
}

MPI_Comm MpiPort::comm_of(const RankList& group) {
  const auto known = std::ranges::find(group_comms_, group, &GroupComm::group);
  if (known != group_comms_.end()) return known->comm;
  group_comms_.push_back({group, make_comm_of(comm_, group)});
  return group_comms_.back().comm;
}

void MpiPort::close(bool free_comm) noexcept {
  if (!inbox_) return;
  abandon_requests();
  for (MPI_Request& receive : receives_) {
    if (receive != MPI_REQUEST_NULL) MPI_Cancel(&receive);
  }
  MPI_Waitall(posted_receives, receives_.data(), MPI_STATUSES_IGNORE);
  inbox_.reset();
  if (free_comm) {
    for (GroupComm& made : group_comms_) MPI_Comm_free(&made.comm);
    MPI_Comm_free(&comm_);
  }
  comm_ = MPI_COMM_NULL;
}

}  // namespace ostraka::detail

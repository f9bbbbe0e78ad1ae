#include <algorithm>
#include <ostraka/comm/detail/context.hpp>
#include <ostraka/comm/detail/shared_region.hpp>
#include <ostraka/comm/detail/stream_transport.hpp>
#include <ostraka/sharding/error.hpp>

#include "link.hpp"
#include "mpi_support.hpp"

namespace ostraka::detail {
namespace {

// One thread uses only the start of a slot; the rest is for ranks with many.
constexpr std::int64_t largest_slot = 1 << 20;
constexpr std::int64_t smallest_slot = 128;

std::uint64_t next_serial() {
  static std::uint64_t last = 0;
  return ++last;
}

MPI_Comm duplicate(MPI_Comm comm) {
  MPI_Comm copy = MPI_COMM_NULL;
  check_mpi(MPI_Comm_dup(comm, &copy), "MPI_Comm_dup");
  MPI_Comm_set_errhandler(copy, MPI_ERRORS_RETURN);
  return copy;
}

std::uint32_t count_tags(MPI_Comm comm) {
  constexpr std::uint32_t guaranteed = 1U << 15U;
  int* largest = nullptr;
  int found = 0;
  MPI_Comm_get_attr(comm, MPI_TAG_UB, static_cast<void*>(&largest), &found);
  std::uint32_t tags = found != 0 ? static_cast<std::uint32_t>(*largest) + 1 : guaranteed;
  check_mpi(MPI_Allreduce(MPI_IN_PLACE, &tags, 1, MPI_UINT32_T, MPI_MIN, comm), "MPI_Allreduce");
  return tags;
}

}  // namespace

Context::Context(MPI_Comm comm, const Settings& settings)
    : payload_comm_(duplicate(comm)),
      control_comm_(duplicate(comm)),
      serial_(next_serial()),
      note_limit_(count_tags(control_comm_)),
      settings_(settings) {
  MPI_Comm_rank(comm, &rank_);
  MPI_Comm_size(comm, &size_);
  map_nodes();
  if (settings_.shared_memory != SharedMemory::off) create_rings();
  if (stream_library().connect != nullptr && size_ > 1) {
    stream_transport_ = stream_library().connect({*this, RankList::identity(size_)});
  }
}

Context::~Context() = default;

void Context::map_nodes() {
  MPI_Comm machine = MPI_COMM_NULL;
  check_mpi(
      MPI_Comm_split_type(control_comm_, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &machine),
      "MPI_Comm_split_type");
  int place = 0;
  int count = 0;
  MPI_Comm_rank(machine, &place);
  MPI_Comm_size(machine, &count);
  std::vector<int> mates(count);
  check_mpi(MPI_Allgather(&rank_, 1, MPI_INT, mates.data(), 1, MPI_INT, machine), "MPI_Allgather");
  MPI_Comm_free(&machine);

  const int per_node = settings_.ranks_per_node > 0 ? settings_.ranks_per_node : count;
  const int leader = mates[place - place % per_node];
  std::vector<int> leaders(size_);
  check_mpi(MPI_Allgather(&leader, 1, MPI_INT, leaders.data(), 1, MPI_INT, control_comm_),
            "MPI_Allgather");
  nodes_ = NodeMap(leaders);
}

void Context::create_rings() {
  const RankList mates(nodes_.ranks(nodes_.node(rank_)));
  const std::int64_t others = mates.size() - 1;
  if (others == 0) return;
  const std::int64_t share = settings_.ring_bytes / (mates.size() * others);
  const std::int64_t capacity =
      std::min(largest_slot, (share - Ring::bytes_for(0)) / Ring::slots / Ring::line * Ring::line);
  if (capacity < smallest_slot) return;

  const std::int64_t ring_bytes = Ring::bytes_for(capacity);
  rings_ = SharedRegion::create(Group(*this, mates), others * ring_bytes);
  if (!rings_) return;
  // A rank's file holds the rings that it reads.
  const auto ring = [&](int writer, int reader) {
    const std::int64_t index = writer < reader ? writer : writer - 1;
    return Ring(rings_->part(mates[reader])->data + index * ring_bytes, capacity);
  };
  const int me = mates.position(rank_);
  for (int mate = 0; mate < mates.size(); ++mate) {
    if (mate == me) continue;
    link(mates[mate]).outbox = ring(me, mate);
    link(mates[mate]).inbox = ring(mate, me);
  }
}

Link& Context::link(int peer) {
  std::unique_ptr<Link>& link = links_[peer];
  if (!link) link = std::make_unique<Link>();
  return *link;
}

void Context::refuse(std::string_view operation) const {
  throw CommError(std::string(operation) + ": the mesh can no longer be used: " + failure_);
}

void Context::fail(const std::string& reason, const std::vector<int>& peers) {
  // Short enough that MPI sends it without waiting for the peer.
  constexpr std::size_t longest_notice = 900;
  if (usable()) failure_ = reason;
  if (stream_transport_) stream_transport_->abort();
  for (const int peer : peers) {
    if (peer == rank_ || control_comm_ == MPI_COMM_NULL || !told_.insert(peer).second) continue;
    MPI_Request request = MPI_REQUEST_NULL;
    const int bytes = static_cast<int>(std::min(failure_.size(), longest_notice));
    MPI_Isend(failure_.data(), bytes, MPI_BYTE, peer, failure_tag, control_comm_, &request);
    if (request != MPI_REQUEST_NULL) MPI_Request_free(&request);
  }
}

std::optional<std::string> Context::failure_notice() {
  int source = MPI_ANY_SOURCE;
  std::string reason;
  if (!try_receive(control_comm_, source, failure_tag, reason)) return std::nullopt;
  return name_ranks({source}) + " gave up: " + reason;
}

void Context::close() {
  if (!usable()) return;
  failure_ = "MPI has been finalized";
  if (stream_transport_) stream_transport_->close();
  MPI_Comm_free(&payload_comm_);
  MPI_Comm_free(&control_comm_);
}

}  // namespace ostraka::detail

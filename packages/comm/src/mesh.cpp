#include <algorithm>
#include <exception>
#include <numeric>
#include <ostraka/sharding/error.hpp>
#include <ostream>

#include "comm/agree.hpp"
#include "comm/context.hpp"
#include "comm/mesh_state.hpp"
#include "comm/stream_transport.hpp"
#include "mpi_support.hpp"
#include "stream_queue.hpp"

namespace ostraka {
namespace {

using detail::MeshState;
using detail::RankList;

RankList checked_ranks(const std::vector<int>& ranks, int comm_size) {
  if (ranks.empty()) throw ShardingError("Mesh: the rank list is empty");
  for (const int rank : ranks) {
    if (rank >= 0 && rank < comm_size) continue;
    throw ShardingError("Mesh: the rank list names rank " + std::to_string(rank) +
                        ", but the communicator has ranks 0 to " + std::to_string(comm_size - 1));
  }
  return RankList(ranks);
}

std::string describe(const MeshShape& shape, const RankList& ranks) {
  constexpr int most = 16;
  std::string text = to_string(shape);
  if (ranks == RankList::identity(ranks.size())) return text;
  text += " over ranks {";
  for (int i = 0; i < std::min(most, ranks.size()); ++i) {
    text += (i == 0 ? "" : ", ") + std::to_string(ranks[i]);
  }
  if (ranks.size() > most) text += ", ... #" + std::to_string(ranks.hash());
  return text + "}";
}

std::shared_ptr<const MeshState> derived_state(const MeshState& parent, MeshShape shape,
                                               const RankList& ranks) {
  return std::make_shared<const MeshState>(MeshState{parent.context, std::move(shape), ranks,
                                                     ranks.position(parent.context->rank()),
                                                     parent.traffic});
}

}  // namespace

Mesh::Mesh(MPI_Comm comm, const MeshSpec& shape) { create(comm, shape, nullptr); }

Mesh::Mesh(MPI_Comm comm, const MeshSpec& shape, const std::vector<int>& comm_ranks) {
  create(comm, shape, &comm_ranks);
}

void Mesh::create(MPI_Comm comm, const MeshSpec& spec, const std::vector<int>* comm_ranks) {
  // A bad setting waits until there is a context through which to tell the other ranks.
  Settings wanted;
  std::exception_ptr bad_setting;
  try {
    wanted = current_settings();
  } catch (const Error&) {
    bad_setting = std::current_exception();
  }
  detail::StreamQueue::instance().finish_before_mesh();
  const detail::MakingMesh making;
  MeshState state;
  state.context = detail::Context::acquire(comm, wanted);
  const RankList everyone = RankList::identity(state.context->size());
  detail::agree_on({*state.context, everyone}, "Mesh", [&] {
    if (bad_setting) std::rethrow_exception(bad_setting);
    state.ranks = comm_ranks == nullptr ? everyone : checked_ranks(*comm_ranks, everyone.size());
    state.shape = spec.resolve(state.ranks.size());
    return describe(state.shape, state.ranks);
  });
  state.position = state.ranks.position(state.context->rank());
  state.traffic = std::make_shared<Traffic>();
  state_ = std::make_shared<const MeshState>(std::move(state));

  // Plans are built locally, so the communicators that their collectives may need are made now.
  const auto& transport = state_->context->stream_transport();
  if (!transport || !contains_me() || size() == 1) return;
  transport->add_group(*this);
  for (int axis = 0; axis < shape().axes(); ++axis) {
    if (size(axis) > 1) transport->add_group(sub_mesh({axis}, rank()));
  }
}

const MeshState& detail::state_of(const Mesh& mesh) {
  if (!mesh.state_)
    throw ShardingError("this Mesh is empty; assign it one made from a communicator");
  return *mesh.state_;
}

Mesh Mesh::sub_mesh(const std::vector<int>& axes, int origin) const {
  const MeshShape& whole = shape();
  std::vector<MeshAxis> kept;
  kept.reserve(axes.size());
  for (const int axis : axes) kept.emplace_back(whole.name(axis), whole.size(axis));
  MeshShape part(std::move(kept));

  Mesh mesh;
  mesh.state_ = derived_state(*state_, std::move(part),
                              state_->ranks.along(detail::Grid(whole), axes, origin));
  return mesh;
}

Mesh Mesh::slice(std::string_view axis, int coordinate) const {
  const int dropped = shape().axis(axis);
  if (coordinate < 0 || coordinate >= size(dropped)) {
    throw ShardingError("slice: axis '" + std::string(axis) + "' of mesh " + to_string(*this) +
                        " has coordinates 0 to " + std::to_string(size(dropped) - 1) + ", not " +
                        std::to_string(coordinate));
  }
  std::vector<int> axes(shape().axes());
  std::iota(axes.begin(), axes.end(), 0);
  std::vector<int> origin(axes.size(), 0);
  origin[dropped] = coordinate;
  std::erase(axes, dropped);
  return sub_mesh(axes, shape().rank_of(origin));
}

Mesh Mesh::along(const std::vector<std::string>& axes) const {
  std::vector<int> kept;
  for (const std::string& name : axes) {
    if (std::count(axes.begin(), axes.end(), name) > 1) {
      throw ShardingError("along: axis '" + name + "' is listed twice");
    }
    kept.push_back(shape().axis(name));
  }
  return sub_mesh(kept, std::max(rank(), 0));
}

Mesh detail::single_rank_mesh(const Mesh& mesh, int position) {
  Mesh single;
  single.state_ = derived_state(state_of(mesh), MeshShape{1}, RankList({mesh.comm_rank(position)}));
  return single;
}

Mesh detail::reshaped_mesh(const Mesh& mesh, const MeshShape& shape) {
  Mesh reshaped;
  reshaped.state_ = derived_state(state_of(mesh), shape, state_of(mesh).ranks);
  return reshaped;
}

const MeshShape& Mesh::shape() const { return detail::state_of(*this).shape; }

int Mesh::rank() const { return detail::state_of(*this).position; }

int Mesh::coordinate(int axis) const {
  const int at_position = shape().coordinate(std::max(rank(), 0), axis);
  return contains_me() ? at_position : -1;
}

int Mesh::comm_rank(int rank) const {
  if (rank < 0 || rank >= size()) {
    throw ShardingError("mesh " + to_string(*this) + " has positions 0 to " +
                        std::to_string(size() - 1) + ", not " + std::to_string(rank));
  }
  return state_->ranks[rank];
}

MPI_Comm Mesh::make_comm() const {
  if (!contains_me()) return MPI_COMM_NULL;
  // MPI's call can neither time out nor advance requests, so first wait here for every member.
  detail::agree_on(*this, "make_comm", [&] { return to_string(*this); });
  MPI_Comm comm = detail::make_comm_of(state_->context->comm(), state_->ranks);
  MPI_Comm_set_errhandler(comm, MPI_ERRORS_ARE_FATAL);
  return comm;
}

Traffic Mesh::traffic() const { return *detail::state_of(*this).traffic; }

const NodeMap& Mesh::nodes() const { return detail::state_of(*this).context->nodes(); }

const Settings& Mesh::settings() const { return detail::state_of(*this).context->settings(); }

void Mesh::set_checking(bool check) const { detail::state_of(*this).context->set_checking(check); }

bool Mesh::equals(const Mesh& other) const {
  return state_ && other.state_ && state_->context == other.state_->context &&
         state_->shape == other.state_->shape && state_->ranks == other.state_->ranks;
}

std::string to_string(const Mesh& mesh) {
  return describe(mesh.shape(), detail::state_of(mesh).ranks);
}

std::ostream& operator<<(std::ostream& out, const Mesh& mesh) { return out << to_string(mesh); }

}  // namespace ostraka

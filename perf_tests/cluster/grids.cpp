// What grid codes do, on the squarest mesh, beside what they would write in MPI. Copies take no
// simulated time, so the peers pack by hand.
#include <array>
#include <ostraka/view/for_each.hpp>
#include <ostraka/view/halo_exchange.hpp>

#include "race.hpp"

namespace simulated {
namespace {

using Triple = std::array<int, 3>;

/// Calls `visit(offset)` for each element of a box in a row-major array, in that order.
template <class Visit>
void walk(const Triple& extents, const Triple& first, const Triple& size, const Visit& visit) {
  for (int i = first[0]; i < first[0] + size[0]; ++i) {
    for (int j = first[1]; j < first[1] + size[1]; ++j) {
      for (int k = first[2]; k < first[2] + size[2]; ++k) {
        visit((std::int64_t{i} * extents[1] + j) * extents[2] + k);
      }
    }
  }
}

/// The turn of an n³ array along one axis, which cuts that dim before and the last dim after.
Contest pencil(int n, int axis) {
  std::array<int, 2> sizes{};
  MPI_Dims_create(world_size(), 2, sizes.data());
  const ostraka::Mesh mesh(MPI_COMM_WORLD, ostraka::MeshShape{sizes[0], sizes[1]});
  MPI_Comm group = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, mesh.coordinate(1 - axis), mesh.coordinate(axis), &group);
  const auto first = [=](int parts, int part) {
    return part * (n / parts) + std::min(part, n % parts);
  };
  const auto share = [=](int parts, int part) {
    return first(parts, part + 1) - first(parts, part);
  };
  const int peers = sizes[axis];
  const Triple before{share(sizes[0], mesh.coordinate(0)), share(sizes[1], mesh.coordinate(1)), n};
  Triple after = before;
  after[axis] = n;
  after[2] = share(peers, mesh.coordinate(axis));

  const auto by_mpi = [=](const double* in, double* out) {
    std::vector<double> sent, received(std::int64_t{after[0]} * after[1] * after[2]);
    std::vector<int> send_counts(peers), send_offsets(peers), counts(peers), offsets(peers);
    for (int peer = 0; peer < peers; ++peer) {
      send_offsets[peer] = static_cast<int>(sent.size());
      walk(before, {0, 0, first(peers, peer)}, {before[0], before[1], share(peers, peer)},
           [&](std::int64_t at) { sent.push_back(in[at]); });
      send_counts[peer] = static_cast<int>(sent.size()) - send_offsets[peer];
      counts[peer] = share(peers, peer) * after[1 - axis] * after[2];
      offsets[peer] = first(peers, peer) * after[1 - axis] * after[2];
    }
    MPI_Alltoallv(sent.data(), send_counts.data(), send_offsets.data(), MPI_DOUBLE, received.data(),
                  counts.data(), offsets.data(), MPI_DOUBLE, group);
    const double* next = received.data();
    for (int peer = 0; peer < peers; ++peer) {
      Triple corner{}, size = after;
      corner[axis] = first(peers, peer);
      size[axis] = share(peers, peer);
      walk(after, corner, size, [&](std::int64_t at) { out[at] = *next++; });
    }
  };
  return move_contest(mesh, {n, n, n}, "S(0,balanced),S(1,balanced)",
                      axis == 0 ? "S(2,balanced),S(1,balanced)" : "S(0,balanced),S(2,balanced)",
                      by_mpi);
}

/// Persistent requests for the 26 neighbours of a periodic n³ piece with one layer of ghost cells.
/// All that goes to one rank is one message, and what stays on the rank is copied.
class HandWrittenHalo {
 public:
  HandWrittenHalo(const ostraka::Mesh& mesh, int n, std::vector<double> cells)
      : cells_(std::move(cells)) {
    for (int code = 0; code < 27; ++code) {
      if (code == 13) continue;
      const Triple way{code / 9 - 1, code / 3 % 3 - 1, code % 3 - 1};
      Triple inner{}, ghost{}, size{};
      int to = 0, from = 0;
      for (int d = 0; d < 3; ++d) {
        inner[d] = way[d] > 0 ? n : 1;
        ghost[d] = way[d] > 0 ? 0 : way[d] < 0 ? n + 1 : 1;
        size[d] = way[d] == 0 ? n : 1;
        to = to * mesh.size(d) + (mesh.coordinate(d) + way[d] + mesh.size(d)) % mesh.size(d);
        from = from * mesh.size(d) + (mesh.coordinate(d) - way[d] + mesh.size(d)) % mesh.size(d);
      }
      const Triple extents{n + 2, n + 2, n + 2};
      walk(extents, inner, size, [&](std::int64_t at) { sends_[to].places.push_back(at); });
      walk(extents, ghost, size, [&](std::int64_t at) { receives_[from].places.push_back(at); });
    }
    for (auto* side : {&receives_, &sends_}) {
      for (auto& [peer, message] : *side) {
        const auto count = static_cast<int>(message.places.size());
        message.buffer.resize(count);
        if (peer == world_rank()) continue;
        MPI_Request* request = &requests_.emplace_back();
        side == &sends_ ? MPI_Send_init(message.buffer.data(), count, MPI_DOUBLE, peer, 0,
                                        MPI_COMM_WORLD, request)
                        : MPI_Recv_init(message.buffer.data(), count, MPI_DOUBLE, peer, 0,
                                        MPI_COMM_WORLD, request);
      }
    }
  }

  void exchange() {
    for (auto& [peer, message] : sends_) {
      std::vector<double>& buffer = peer == world_rank() ? receives_[peer].buffer : message.buffer;
      for (std::size_t i = 0; i < buffer.size(); ++i) buffer[i] = cells_[message.places[i]];
    }
    MPI_Startall(static_cast<int>(requests_.size()), requests_.data());
    MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE);
    for (const auto& [peer, message] : receives_) {
      for (std::size_t i = 0; i < message.buffer.size(); ++i)
        cells_[message.places[i]] = message.buffer[i];
    }
  }

  const std::vector<double>& cells() const { return cells_; }

 private:
  struct Message {
    std::vector<std::int64_t> places;
    std::vector<double> buffer;
  };

  std::vector<double> cells_;
  std::map<int, Message> sends_, receives_;
  std::vector<MPI_Request> requests_;
};

Contest halo(int n) {
  Triple sizes{};
  MPI_Dims_create(world_size(), 3, sizes.data());
  const ostraka::Mesh mesh(MPI_COMM_WORLD, ostraka::MeshShape{sizes[0], sizes[1], sizes[2]});
  const ostraka::HaloView<double***, Kokkos::HostSpace> u(
      "u", mesh, {n * sizes[0], n * sizes[1], n * sizes[2]}, "S(0),S(1),S(2)",
      {.periodic = {true}});
  fill(u.interior(),
       [](std::int64_t i, std::int64_t j, std::int64_t k) { return (i * 1e5 + j) * 1e5 + k; });
  const double* cells = u.local().data();
  const auto peer =
      std::make_shared<HandWrittenHalo>(mesh, n, std::vector(cells, cells + u.local().size()));
  return {[u, exchange = ostraka::HaloExchange(u)] { exchange(u); }, [peer] { peer->exchange(); },
          [=] { return std::equal(peer->cells().begin(), peer->cells().end(), cells); }};
}

}  // namespace

Rows grid_rows() {
  return {{"pencil-outer", [](int n) { return pencil(n, 0); }},
          {"pencil-inner", [](int n) { return pencil(n, 1); }},
          {"halo", halo}};
}

}  // namespace simulated

// What grid codes do, on the squarest mesh, beside what they would write in MPI. Copies take no
// simulated time, so the peers pack by hand.
#include <array>
#include <ostraka/fft/fft.hpp>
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

ostraka::Mesh squarest_mesh() {
  std::array<int, 2> sizes{};
  MPI_Dims_create(world_size(), 2, sizes.data());
  return {MPI_COMM_WORLD, ostraka::MeshShape{sizes[0], sizes[1]}};
}

int first_of(int n, int parts, int part) { return part * (n / parts) + std::min(part, n % parts); }
int share_of(int n, int parts, int part) {
  return first_of(n, parts, part + 1) - first_of(n, parts, part);
}

/// Packs, calls `MPI_Alltoallv` and unpacks, so that a row-major piece of an n³ array gets the
/// whole of one dim, and a share of another.
template <class T>
class Turn {
 public:
  Turn(const ostraka::Mesh& mesh, int axis, int n, const Triple& before, int joined, int split)
      : n_(n),
        peers_(mesh.size(axis)),
        joined_(joined),
        split_(split),
        before_(before),
        after_(before) {
    MPI_Comm_split(MPI_COMM_WORLD, mesh.coordinate(1 - axis), mesh.coordinate(axis), &group_);
    after_[joined] = n;
    after_[split] = share_of(n, peers_, mesh.coordinate(axis));
  }

  const Triple& after() const { return after_; }

  void operator()(const T* in, T* out) const {
    constexpr int doubles = sizeof(T) / sizeof(double);
    const auto of_peer = [&](const Triple& extents, int dim, int peer, const auto& visit) {
      Triple corner{}, size = extents;
      corner[dim] = first_of(n_, peers_, peer);
      size[dim] = share_of(n_, peers_, peer);
      walk(extents, corner, size, visit);
    };
    const int across = after_[split_] * after_[3 - joined_ - split_];
    std::vector<T> sent, received(std::int64_t{across} * n_);
    std::vector<int> send_counts(peers_), send_offsets(peers_), counts(peers_), offsets(peers_);
    for (int peer = 0; peer < peers_; ++peer) {
      send_offsets[peer] = doubles * static_cast<int>(sent.size());
      of_peer(before_, split_, peer, [&](std::int64_t at) { sent.push_back(in[at]); });
      send_counts[peer] = doubles * static_cast<int>(sent.size()) - send_offsets[peer];
      counts[peer] = doubles * share_of(n_, peers_, peer) * across;
      offsets[peer] = doubles * first_of(n_, peers_, peer) * across;
    }
    MPI_Alltoallv(sent.data(), send_counts.data(), send_offsets.data(), MPI_DOUBLE, received.data(),
                  counts.data(), offsets.data(), MPI_DOUBLE, group_);
    const T* next = received.data();
    for (int peer = 0; peer < peers_; ++peer)
      of_peer(after_, joined_, peer, [&](std::int64_t at) { out[at] = *next++; });
  }

 private:
  int n_, peers_, joined_, split_;
  Triple before_, after_;
  MPI_Comm group_ = MPI_COMM_NULL;
};

Triple pencil_along_last_dim(const ostraka::Mesh& mesh, int n) {
  return {share_of(n, mesh.size(0), mesh.coordinate(0)),
          share_of(n, mesh.size(1), mesh.coordinate(1)), n};
}

/// The turn of an n³ array along one axis, which cuts that dim before and the last dim after.
Contest pencil(int n, int axis) {
  const ostraka::Mesh mesh = squarest_mesh();
  return move_contest(mesh, {n, n, n}, "S(0,balanced),S(1,balanced)",
                      axis == 0 ? "S(2,balanced),S(1,balanced)" : "S(0,balanced),S(2,balanced)",
                      Turn<double>(mesh, axis, n, pencil_along_last_dim(mesh, n), axis, 2));
}

/// A complex transform from pencils along the last dim to those along the first. Arithmetic takes
/// no simulated time, so the peer's local transforms are Ostraka's own, on a mesh of one rank.
Contest fft(int n) {
  using Complex = Kokkos::complex<double>;
  using Cube = ostraka::ShardedView<Complex***, Kokkos::LayoutRight, Kokkos::HostSpace>;
  const ostraka::Mesh mesh = squarest_mesh(), alone = mesh.along(std::vector<std::string>{});
  const Cube u("u", mesh, {n, n, n}, "S(0,balanced),S(1,balanced)");
  const Cube k("k", mesh, {n, n, n}, "S(1,balanced),S(2,balanced)");
  fill(u,
       [](std::int64_t x, std::int64_t y, std::int64_t z) { return double((x + 3 * y * z) % 7); });

  const Turn<Complex> first(mesh, 1, n, pencil_along_last_dim(mesh, n), 1, 2);
  const Turn<Complex> second(mesh, 0, n, first.after(), 0, 1);
  const auto piece = [&](const Triple& extents) { return Cube("piece", alone, extents, "R"); };
  const Cube z = piece(pencil_along_last_dim(mesh, n)), y = piece(first.after()),
             x = piece(second.after());
  const auto by_mpi = [=] {
    const auto transform = [](const Cube& own, int dim) {
      ostraka::Fft(own, own, dim).forward(own, own);
    };
    Kokkos::deep_copy(z.local(), u.local());
    transform(z, 2);
    first(z.local().data(), y.local().data());
    transform(y, 1);
    second(y.local().data(), x.local().data());
    transform(x, 0);
  };
  const auto agree = [=] {
    const auto is_close = [n](Complex a, Complex b) { return abs(a - b) < 1e-12 * n * n * n; };
    return std::equal(k.local().data(), k.local().data() + k.local().size(), x.local().data(),
                      is_close);
  };
  return {[=, plan = ostraka::Fft(u, k)] { plan.forward(u, k); }, by_mpi, agree};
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
          {"halo", halo},
          {"fft", fft}};
}

}  // namespace simulated

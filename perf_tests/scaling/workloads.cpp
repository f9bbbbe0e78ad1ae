#include "workloads.hpp"

#include <array>
#include <climits>
#include <cmath>
#include <ostraka/ops/einsum.hpp>
#include <ostraka/view/redistribute.hpp>
#include <utility>

namespace bench {
namespace {

using Index = std::int64_t;
using Tensor = ostraka::ShardedView<double***, Kokkos::LayoutRight>;
using Value = std::function<double(Index, Index, Index)>;

auto on_host(const Tensor& tensor) {
  return Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), tensor.local());
}

/// Sets each element to its value, and tells whether all had it already.
bool overwrite(const Tensor& tensor, const Value& value) {
  const auto piece = on_host(tensor);
  const std::vector<Index> at = tensor.sharding().global_offset(tensor.mesh().rank());
  const Index planes = piece.extent(0), rows = piece.extent(1), columns = piece.extent(2);
  bool same = true;
  for (Index n = 0; n < planes * rows; ++n) {
    for (Index k = 0; k < columns; ++k) {
      const double wanted = value(at[0] + n / rows, at[1] + n % rows, at[2] + k);
      same = std::exchange(piece.data()[n * columns + k], wanted) == wanted && same;
    }
  }
  Kokkos::deep_copy(tensor.local(), piece);
  return same;
}

Check expect(const Tensor& result, const Value& value) {
  return {[=] { Kokkos::deep_copy(result.local(), -1.0); },
          [=] { return overwrite(result, value); }};
}

void add_move(Race& race, const Check& check, const Tensor& from, const Tensor& to) {
  race.add("ostraka", check, [=, move = ostraka::Redistribution(from, to)] { move(from, to); });
}

/// Hand-written MPI reads host memory, and counts in `int`.
bool suits_mpi(const Tensor& tensor) {
  const std::vector<Index> largest = tensor.sharding().local_shape(0);
  return std::is_same_v<Tensor::memory_space, Kokkos::HostSpace> &&
         largest[0] * largest[1] * largest[2] <= INT_MAX;
}

/// Pack, MPI_Alltoallv, unpack: from a cut of dim 1 to a cut of dim 2, among the ranks of `comm`.
void add_alltoallv(Race& race, const Check& check, const Tensor& from, const Tensor& to,
                   MPI_Comm comm) {
  const int ranks = from.mesh().size(1);
  const auto edge = [=](Index extent, int part) {
    return std::min(extent, (extent + ranks - 1) / ranks * part);
  };
  const Index planes = from.local_extent(0), rows = from.extent(1), columns = from.extent(2);
  const Index my_rows = from.local_extent(1), my_columns = to.local_extent(2);
  std::vector<int> sent(ranks), sent_at(ranks), received(ranks), received_at(ranks);
  for (int peer = 0; peer < ranks; ++peer) {
    sent_at[peer] = planes * my_rows * edge(columns, peer);
    sent[peer] = planes * my_rows * edge(columns, peer + 1) - sent_at[peer];
    received_at[peer] = planes * edge(rows, peer) * my_columns;
    received[peer] = planes * edge(rows, peer + 1) * my_columns - received_at[peer];
  }
  race.add("MPI_Alltoallv", check,
           [=, in = from.local().data(), out = to.local().data(),
            outbox = std::vector<double>(from.local().size()),
            inbox = std::vector<double>(to.local().size())]() mutable {
             double* packed = outbox.data();
             for (int peer = 0; peer < ranks; ++peer) {
               const Index first = edge(columns, peer), width = edge(columns, peer + 1) - first;
               for (Index row = 0; row < planes * my_rows; ++row) {
                 packed = std::copy_n(in + row * columns + first, width, packed);
               }
             }
             // One plane arrives in its final order.
             MPI_Alltoallv(outbox.data(), sent.data(), sent_at.data(), MPI_DOUBLE,
                           planes == 1 ? out : inbox.data(), received.data(), received_at.data(),
                           MPI_DOUBLE, comm);
             for (int peer = 0; peer < ranks && planes > 1; ++peer) {
               const Index length = received[peer] / planes;
               for (Index plane = 0; plane < planes; ++plane) {
                 std::copy_n(inbox.data() + received_at[peer] + plane * length, length,
                             out + (plane * rows + edge(rows, peer)) * my_columns);
               }
             }
           });
}

Measured transpose(const char* name, const ostraka::Mesh& mesh, const std::vector<Index>& shape) {
  const Tensor from("from", mesh, shape, "S(0),S(1)"), to("to", mesh, shape, "S(0),S(2)");
  const Value number = [&](Index i, Index j, Index k) { return (i * shape[1] + j) * shape[2] + k; };
  overwrite(from, number);
  MPI_Comm row = mesh.along("y").make_comm();
  Race race;
  add_move(race, expect(to, number), from, to);
  if (suits_mpi(from) && suits_mpi(to)) add_alltoallv(race, expect(to, number), from, to, row);
  race.run();
  MPI_Comm_free(&row);
  return {name, from.sharding().elements(), race.best("ostraka"), race.best("MPI")};
}

/// The terms together are the elements that were asked for.
Measured allreduce(const ostraka::Mesh& mesh, Index length) {
  const Tensor terms("terms", mesh, {1, 1, length}, "P,P"), sum("sum", mesh, {1, 1, length}, "R,R");
  const Index rank = mesh.rank(), ranks = mesh.size();
  overwrite(terms, [=](Index, Index, Index k) { return k + rank; });
  const Check check =
      expect(sum, [=](Index, Index, Index k) { return ranks * k + ranks * (ranks - 1) / 2; });
  Race race;
  add_move(race, check, terms, sum);
  if (suits_mpi(sum)) {
    race.add("MPI_Allreduce", check, [in = terms.local().data(), out = sum.local().data(), length] {
      MPI_Allreduce(in, out, static_cast<int>(length), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    });
  }
  race.run();
  return {"allreduce", ranks * length, race.best("ostraka"), race.best("MPI")};
}

/// (n x depth) (depth x n), all in blocks. The depth is fixed, so the work goes with the elements.
Measured gemm(const ostraka::Mesh& mesh, Index n) {
  constexpr Index depth = 256;
  const Tensor a("a", mesh, {1, n, depth}, "S(1),S(2)"), b("b", mesh, {1, depth, n}, "S(1),S(2)");
  const Tensor c("c", mesh, {1, n, n}, "S(1),S(2)");
  overwrite(a, [](Index, Index i, Index k) { return i + k; });
  overwrite(b, [](Index, Index, Index j) { return j; });
  const Check check =
      expect(c, [](Index, Index i, Index j) { return (depth * i + depth * (depth - 1) / 2) * j; });
  Race race;
  const auto add = [&](const char* name, const Tensor& x, const Tensor& y) {
    race.add(name, check, [=, multiply = ostraka::Einsum("zik,zkj->zij", x, y, ostraka::into(c))] {
      multiply(x, y, ostraka::into(c));
    });
  };
  add("ostraka", a, b);
  add("local product", ostraka::redistribute(a, "S(1),R"), ostraka::redistribute(b, "R,S(2)"));
  race.run(7);
  return {"gemm", n * n, race.best("ostraka"), race.best("local")};
}

}  // namespace

std::vector<Measured> measure_workloads(double elements) {
  const ostraka::Mesh line(MPI_COMM_WORLD, "x=1,y=-1");
  std::array<int, 2> sizes{};
  MPI_Dims_create(line.size(), 2, sizes.data());
  const ostraka::Mesh grid(MPI_COMM_WORLD, {{"x", sizes[1]}, {"y", sizes[0]}});
  const Index square = std::llround(std::sqrt(elements)), cube = std::llround(std::cbrt(elements));
  return {transpose("slab", line, {1, square, square}),
          transpose("pencil", grid, {cube, cube, cube}),
          allreduce(line, std::llround(std::ceil(elements / line.size()))), gemm(grid, square)};
}

}  // namespace bench

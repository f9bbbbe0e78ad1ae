// Matrix products on a device without a vendor's library, and those of integers.
#include <bit>

#include "map/device_elements.hpp"
#include "multipliers.hpp"

namespace ostraka::detail::contract {

/// A grid of threads works out one tile of one product, each thread a cell of it in registers. The
/// operands pass through the team's scratch, a slice of k at a time. A team has several small
/// grids.
template <class T>
struct TiledProducts {
  static constexpr int cell = 4, depth = 8;

  /// The dim m or n.
  struct Side {
    KOKKOS_FUNCTION int length() const { return cell * threads; }

    std::int64_t extent;
    Offsets stride;
    int threads;
    std::int64_t tiles;
  };

  KOKKOS_FUNCTION int grid() const { return m.threads * n.threads; }
  KOKKOS_FUNCTION int slice() const { return (m.length() + n.length()) * depth; }

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const int grids = team.team_size() / grid(), own = team.team_rank() / grid();
    T* const slices = team_array<T>(team, grids * slice()) + own * slice();
    for (std::int64_t first = std::int64_t{team.league_rank()} * grids; first < tiles;
         first += std::int64_t{team.league_size()} * grids) {
      // A grid with no tile left must reach the barriers too.
      const bool is_real = first + own < tiles;
      multiply(team, is_real ? first + own : first, is_real, slices);
    }
  }

  KOKKOS_FUNCTION void multiply(const Team& team, std::int64_t tile, bool stores, T* slices) const {
    const int thread = team.team_rank() % grid(), x = thread % m.threads, y = thread / m.threads;
    const std::int64_t i = tile % m.tiles * m.length(), j = tile / m.tiles % n.tiles * n.length();
    Offsets corner;
    corner.add(m.stride, i);
    corner.add(n.stride, j);
    corner.add(along_batch, tile / m.tiles / n.tiles);

    T* const a = slices;
    T* const b = a + m.length() * depth;
    T sums[cell][cell] = {};
    for (std::int64_t l = 0; l < k; l += depth) {
      stage(a, tensor_a, m, corner[tensor_a], m.extent - i, l, thread);
      stage(b, tensor_b, n, corner[tensor_b], n.extent - j, l, thread);
      team.team_barrier();
      for (int step = 0; step < depth; ++step) {
        OSTRAKA_UNROLL
        for (int at = 0; at < cell * cell; ++at) {
          const int row = at % cell, column = at / cell;
          sums[column][row] =
              plus(sums[column][row], times(a[step * m.length() + row * m.threads + x],
                                            b[step * n.length() + column * n.threads + y]));
        }
      }
      team.team_barrier();
    }
    OSTRAKA_UNROLL
    for (int at = 0; at < cell * cell; ++at) {
      const int row = at % cell * m.threads + x, column = at / cell * n.threads + y;
      if (!stores || i + row >= m.extent || j + column >= n.extent) continue;
      store_element(tensors[tensor_c], blend,
                    corner[tensor_c] + row * m.stride[tensor_c] + column * n.stride[tensor_c],
                    sums[at / cell][at % cell]);
    }
  }

  /// Copies an operand's slice from step `l` of k on, with zeros past its edges. Neighbouring
  /// threads go along whichever dim is the faster in its memory.
  KOKKOS_FUNCTION void stage(T* to, int tensor, const Side& side, std::int64_t corner,
                             std::int64_t left, std::int64_t l, int thread) const {
    const bool k_is_faster = along_k[tensor] < side.stride[tensor];
    for (int at = thread; at < side.length() * depth; at += grid()) {
      const int step = k_is_faster ? at % depth : at / side.length();
      const int own = k_is_faster ? at / depth : at - step * side.length();
      const std::int64_t offset = corner + own * side.stride[tensor] + (l + step) * along_k[tensor];
      to[step * side.length() + own] =
          own < left && l + step < k ? load_element<T>(tensors[tensor], offset) : T{};
    }
  }

  PassTensor tensors[3];
  Blend blend;
  Side m, n;
  std::int64_t k;
  Offsets along_k, along_batch;
  std::int64_t tiles;
};

namespace {

template <class T>
void launch_tiles(const Kokkos::DefaultExecutionSpace& exec, const Products& p) {
  using Kernel = TiledProducts<T>;
  const auto side = [](const Loop& loop) -> typename Kernel::Side {
    const std::int64_t cells = ceil_div(loop.extent, Kernel::cell);
    const int threads =
        has_device ? int(std::bit_ceil(std::uint64_t(std::clamp<std::int64_t>(cells, 2, 16)))) : 1;
    return {loop.extent, loop.stride, threads, ceil_div(cells, threads)};
  };
  const auto m = side(p.m), n = side(p.n);
  const Kernel kernel{{p.tensors[0], p.tensors[1], p.tensors[2]},
                      p.blend,
                      m,
                      n,
                      p.k.extent,
                      p.k.stride,
                      p.batch.stride,
                      m.tiles * n.tiles * p.batch.extent};
  // More small grids would need more scratch than a team may have.
  const int grids = std::max(team_size / 4 / kernel.grid(), 1);
  launch_kernel("ostraka::gemm",
                make_teams(exec, ceil_div(kernel.tiles, grids), grids * kernel.grid(),
                           sizeof(T) * grids * kernel.slice()),
                kernel);
}

}  // namespace

void multiply_in_teams(const Launcher& launcher, const Products& products) {
  with_type_of<kinds::numbers>(
      products.type, [&]<class T>(TypeTag<T>) { launch_tiles<T>(launcher.device(), products); });
}

}  // namespace ostraka::detail::contract

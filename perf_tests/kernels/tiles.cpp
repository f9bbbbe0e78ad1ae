#include <Kokkos_Core.hpp>
#include <functional>
#include <ostraka/kernels/detail/launch_kernel.hpp>

#include "copy/device/device_batch.hpp"
#include "workloads.hpp"

namespace ostraka::bench {
namespace {

using detail::Side;
using detail::TileOperand;
using Exec = Kokkos::DefaultExecutionSpace;
using Range = detail::Range<Exec>;
using Array = Kokkos::View<double*, detail::DeviceSpace>;

constexpr double packing_target = 0.85;
constexpr double transpose_target = 0.80;

/// A dim whose blocks are dealt in turn to `parts` peers.
struct Cut {
  std::int64_t extent;
  std::int64_t parts;
  std::int64_t block;

  KOKKOS_FUNCTION std::int64_t share() const { return extent / parts; }

  KOKKOS_FUNCTION std::int64_t index(std::int64_t part, std::int64_t position) const {
    return (position / block * parts + part) * block + position % block;
  }

  detail::Segment segment(std::int64_t part) const {
    return {0, block, share() / block, part * block, parts * block, part * block, parts * block};
  }
};

/// A row-major matrix, numbered in memory order, and its tiles, packed one after another.
struct Tiling {
  Cut rows;
  Cut columns;

  /// The number that packing leaves at `place`.
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t place) const {
    const std::int64_t tile = place / (rows.share() * columns.share());
    const std::int64_t row =
        rows.index(tile / columns.parts, place / columns.share() % rows.share());
    return row * columns.extent + columns.index(tile % columns.parts, place % columns.share());
  }

  detail::Tile tile(std::int64_t number) const {
    return {2,
            {rows.share(), columns.share()},
            {0, 1, 2},
            {rows.segment(number / columns.parts), columns.segment(number % columns.parts)}};
  }
};

struct InOrder {
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t place) const { return place; }
};

struct Transposed {
  std::int64_t rows;
  std::int64_t columns;

  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t place) const {
    return place % rows * columns + place / rows;
  }
};

template <class Numbering>
void fill(const Array& array, Numbering number) {
  Kokkos::parallel_for(
      "fill", Range(0, array.size()),
      KOKKOS_LAMBDA(std::int64_t place) { array(place) = static_cast<double>(number(place)); });
}

template <class Numbering>
bool holds(const Array& array, Numbering number) {
  std::int64_t wrong = 0;
  Kokkos::parallel_reduce(
      "check", Range(0, array.size()),
      KOKKOS_LAMBDA(std::int64_t place, std::int64_t & count) {
        if (array(place) != static_cast<double>(number(place))) ++count;
      },
      wrong);
  return wrong == 0;
}

TileOperand operand(double* data, Side side, std::int64_t row_stride, std::int64_t column_stride) {
  return {reinterpret_cast<std::byte*>(data),
          element_type_of<double>,
          side,
          {row_stride, column_stride}};
}

class Bench {
 public:
  explicit Bench(std::int64_t elements) : from_("from", elements), to_("to", elements) {}

  DeviceTiming pack(const std::string& name, const Tiling& tiling) {
    return measure("pack " + name, packing_target, InOrder{}, tiling,
                   [&] { add_tiles(tiling, from_, to_, Side::source); });
  }

  DeviceTiming unpack(const std::string& name, const Tiling& tiling) {
    return measure("unpack " + name, packing_target, tiling, InOrder{},
                   [&] { add_tiles(tiling, to_, from_, Side::target); });
  }

  DeviceTiming transpose(std::int64_t rows, std::int64_t columns) {
    const detail::Tile tile = Tiling{{rows, 1, rows}, {columns, 1, columns}}.tile(0);
    return measure("transpose", transpose_target, InOrder{}, Transposed{rows, columns}, [&] {
      add(tile, operand(to_.data(), Side::target, 1, rows),
          operand(from_.data(), Side::source, columns, 1));
    });
  }

 private:
  void add(const detail::Tile& tile, const TileOperand& result, const TileOperand& term) {
    batch_.add(exec_, {tile, {{}, tile.extents}, result, {&term, 1}, {}});
  }

  void add_tiles(const Tiling& tiling, const Array& matrix, const Array& buffer, Side side) {
    for (std::int64_t number = 0; number < tiling.rows.parts * tiling.columns.parts; ++number) {
      const detail::Tile tile = tiling.tile(number);
      const TileOperand whole = operand(matrix.data(), side, tiling.columns.extent, 1);
      const TileOperand packed =
          operand(buffer.data() + number * tile.elements(), Side::packed, tile.extents[1], 1);
      add(tile, side == Side::source ? packed : whole, side == Side::source ? whole : packed);
    }
  }

  /// The time includes recording the jobs. The copy goes first and leaves the wrong numbers.
  template <class Before, class After>
  DeviceTiming measure(const std::string& workload, double target, Before before, After after,
                       const std::function<void()>& add_jobs) {
    fill(from_, before);
    DeviceTiming timing{workload, 0, "copy", 0, target};
    const auto ours = [&] {
      add_jobs();
      batch_.launch(exec_);
    };
    time_in_turn(timing, ours, [&] { Kokkos::deep_copy(exec_, to_, from_); });
    timing.correct = holds(to_, after);
    return timing;
  }

  Exec exec_;
  Array from_;
  Array to_;
  detail::DeviceBatch batch_;
};

}  // namespace

std::vector<DeviceTiming> time_tiles(std::int64_t side) {
  const std::int64_t rows = side, columns = 2 * side;
  // A cube of 1 GiB has lines of 512; cutting its last dim leaves the other two as one.
  constexpr std::int64_t line = 512;
  const std::int64_t lines = rows * columns / line;
  const std::pair<std::string, Tiling> tilings[]{
      {"slab", {{rows, 1, rows}, {columns, 2, columns / 2}}},
      {"pencil", {{lines, 1, lines}, {line, 2, line / 2}}},
      {"cyclic", {{rows, 2, 32}, {columns, 2, 128}}}};

  Bench bench(rows * columns);
  std::vector<DeviceTiming> timings;
  for (const auto& [name, tiling] : tilings) {
    timings.push_back(bench.pack(name, tiling));
    timings.push_back(bench.unpack(name, tiling));
  }
  timings.push_back(bench.transpose(rows, columns));
  return timings;
}

}  // namespace ostraka::bench

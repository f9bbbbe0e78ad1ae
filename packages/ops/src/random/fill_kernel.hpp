#pragma once

#include <ostraka/view/element_type.hpp>
#include <ostraka/view/index_map.hpp>

#include "distributions.hpp"

namespace ostraka::detail::draws {

/// A piece as rows. A row is the dim `inner` with the `tail` elements of the dims after it, which
/// are whole and follow it in memory.
struct Rows {
  /// Over one of the dims before `inner`, or for `inner` itself over the spans of a row.
  struct Loop {
    std::int64_t extent;
    std::int64_t stride;
    std::int64_t global_stride;
    int dim;
  };

  /// An element's row-major position in the global tensor, less that of its row's index 0.
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t position(std::int64_t i) const {
    if (map.consecutive(inner)) return map.global(inner, 0) * tail + i;
    return map.global(inner, i / tail) * tail + i % tail;
  }

  /// How many elements from `i` on, of at most `most`, can be taken to have consecutive positions.
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t stretch(std::int64_t i, std::int64_t most) const {
    if (map.consecutive(inner)) return most;
    const std::int64_t first = position(i);
    std::int64_t count = 1;
    while (2 * count <= most && position(i + 2 * count - 1) - first < 2 * count) count *= 2;
    return count;
  }

  IndexMap map;
  Loop loops[max_dims];  ///< The fastest in memory first.
  int inner = 0;
  std::int64_t tail = 1;
  std::int64_t length = 1;
  std::int64_t stride = 1;
  std::int64_t items = 1;
  void* data = nullptr;
  ElementKind kind = ElementKind::float32;
  int parts = 1;  ///< 2 for complex numbers.
};

/// Number n of the tensor, where a complex element is two, comes from Philox's block n / `width`.
/// A work item fills at most `Span` elements of a row.
template <class Distribution, int Span, class Generator = Blocks>
struct FillKernel {
  using Real = typename Distribution::Real;
  static constexpr int width = 16 / sizeof(Real);

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t item) const {
    std::int64_t offset = 0;
    std::int64_t row_position = 0;
    std::int64_t i = 0;
    for (int level = 0; level <= rows.inner; ++level) {
      const Rows::Loop& loop = rows.loops[level];
      const std::int64_t index = level < rows.inner ? item % loop.extent : item;
      if (level < rows.inner) item /= loop.extent;
      if (loop.dim == rows.inner) {
        i = index * Span;
      } else {
        offset += index * loop.stride;
        row_position += rows.map.global(loop.dim, index) * loop.global_stride;
      }
    }
    for (const std::int64_t end = i + Span < rows.length ? i + Span : rows.length; i < end;) {
      const auto count = static_cast<int>(rows.stretch(i, end - i));
      fill(offset + i * rows.stride, row_position + rows.position(i), count);
      i += count;
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void fill(std::int64_t offset, std::int64_t position,
                                        int count) const {
    const auto first = static_cast<std::uint64_t>(position * rows.parts);
    const auto skipped = static_cast<int>(first % width);
    const int blocks = (skipped + count * rows.parts + width - 1) / width;
    constexpr int most_blocks = 2 * Span / width + 1;
    Words words[most_blocks + Generator::extra];
    Real numbers[most_blocks * width];
    Generator::generate(words, first / width, blocks, Distribution::stream, seed);
    const Distribution draw = distribution;
    for (int block = 0; block < blocks; ++block) draw(words[block], numbers + block * width);
    if constexpr (sizeof(Real) == 4) {
      if (rows.kind == ElementKind::float16)
        return store<float16>(offset, numbers + skipped, count);
      if (rows.kind == ElementKind::bfloat16) {
        return store<bfloat16>(offset, numbers + skipped, count);
      }
    }
    store<Real>(offset, numbers + skipped, count);
  }

  template <class Part>
  KOKKOS_FORCEINLINE_FUNCTION void store(std::int64_t offset, const Real* numbers,
                                         int count) const {
    const int parts = rows.parts;
    const std::int64_t stride = rows.stride * parts;
    Part* const to = static_cast<Part*>(rows.data) + offset * parts;
    if (stride == parts) {
      for (int n = 0; n < count * parts; ++n) to[n] = numbers[n];
      return;
    }
    for (int part = 0; part < parts; ++part) {
      for (int n = 0; n < count; ++n) to[n * stride + part] = numbers[n * parts + part];
    }
  }

  Rows rows;
  Distribution distribution;
  std::uint64_t seed;
};

}  // namespace ostraka::detail::draws

#pragma once

#include <Kokkos_Macros.hpp>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "compute_element.hpp"
#include "record.hpp"
#include "word.hpp"

// What one team does. Neighbouring threads always touch neighbouring units, and each thread starts
// several loads before it waits for one, which it takes to fill a device's memory pipes.

namespace ostraka::detail {

/// The units of a copy, which the host has made sure are aligned.
template <class W>
struct CopiedUnits {
  using Unit = W;
  static constexpr std::uint32_t in_flight = 4;

  static KOKKOS_FORCEINLINE_FUNCTION W read(const Record& /*record*/, std::uint32_t /*unit*/,
                                            const std::byte* from) {
    return *reinterpret_cast<const W*>(from);
  }
  static KOKKOS_FORCEINLINE_FUNCTION void write(std::byte* to, W word) {
    *reinterpret_cast<W*>(to) = word;
  }
};

template <class W>
struct ComputedUnits {
  using Unit = W;
  static constexpr std::uint32_t in_flight = 1;

  static KOKKOS_FORCEINLINE_FUNCTION W read(const Record& record, std::uint32_t unit,
                                            const std::byte* /*from*/) {
    const WideWord bits = compute_element(record, unit);
    W word;
    memcpy(&word, &bits, sizeof(W));
    return word;
  }
  static KOKKOS_FORCEINLINE_FUNCTION void write(std::byte* to, W word) { store_word(to, word); }
};

/// Runs consecutive units, in the result's order.
template <class Units, class Team>
KOKKOS_FORCEINLINE_FUNCTION void run_straight_block(const Team& team, const Record& record,
                                                    std::uint32_t block) {
  constexpr std::uint32_t size = block_units(sizeof(typename Units::Unit));
  constexpr std::uint32_t in_flight = Units::in_flight;
  const auto threads = static_cast<std::uint32_t>(team.team_size());
  const std::uint32_t end = record.units - block * size < size ? record.units : (block + 1) * size;

  for (std::uint32_t first = block * size + team.team_rank(); first < end;
       first += in_flight * threads) {
    std::uint32_t rest[in_flight];
    std::byte* to[in_flight];
    const std::byte* from[in_flight];
    for (std::uint32_t k = 0; k < in_flight; ++k) {
      rest[k] = first + k * threads;
      to[k] = record.to;
      from[k] = record.from;
    }
    for (int level = 0; level < record.depth; ++level) {
      const RecordLoop loop = record.loops()[level];
      for (std::uint32_t k = 0; k < in_flight; ++k) {
        const std::uint32_t index = loop.extent.split(rest[k]);
        to[k] += index * loop.to;
        from[k] += index * loop.from;
      }
    }
    typename Units::Unit words[in_flight] = {};
    for (std::uint32_t k = 0; k < in_flight; ++k) {
      const std::uint32_t unit = first + k * threads;
      if (unit < end) words[k] = Units::read(record, unit, from[k]);
    }
    for (std::uint32_t k = 0; k < in_flight; ++k) {
      if (first + k * threads < end) Units::write(to[k], words[k]);
    }
  }
}

/// Where a block of a transposing record lies.
struct Rectangle {
  std::byte* to;
  const std::byte* from;
  std::uint32_t first_unit;
  std::uint32_t run;    ///< What is left of loop 0, which may be more than the block's edge.
  std::uint32_t width;  ///< Likewise of loop 1.
};

KOKKOS_FORCEINLINE_FUNCTION Rectangle locate_rectangle(const Record& record, std::uint32_t block) {
  const RecordLoop* loops = record.loops();
  const std::uint32_t inner = record.runs.split(block) << record.run_shift;
  const std::uint32_t outer = record.widths.split(block) << record.width_shift;
  Rectangle rectangle{record.to + inner * loops[0].to + outer * loops[1].to,
                      record.from + inner * loops[0].from + outer * loops[1].from,
                      (block * loops[1].extent.value + outer) * loops[0].extent.value + inner,
                      loops[0].extent.value - inner, loops[1].extent.value - outer};
  for (int level = 2; level < record.depth; ++level) {
    const std::uint32_t index = loops[level].extent.split(block);
    rectangle.to += index * loops[level].to;
    rectangle.from += index * loops[level].from;
  }
  return rectangle;
}

/// Scratch has a gap after each row, or after 32 units if rows are shorter, so that the units of a
/// column fall in different memory banks.
inline constexpr std::uint32_t least_gap_shift = 5;
inline constexpr std::size_t scratch_bytes = 16384 + (16384 >> least_gap_shift);

/// Reads a rectangle into scratch along the source's rows, and writes it along the result's.
template <class Units, class Team>
KOKKOS_FORCEINLINE_FUNCTION void run_transposed_block(const Team& team, const Record& record,
                                                      std::uint32_t block) {
  using Unit = typename Units::Unit;
  constexpr std::uint32_t size = block_units(sizeof(Unit));
  constexpr std::uint32_t in_flight = Units::in_flight;
  constexpr std::size_t bytes = (size + (size >> least_gap_shift)) * sizeof(Unit);
  static_assert(bytes <= scratch_bytes);
  auto* scratch = static_cast<Unit*>(team.team_scratch(0).get_shmem_aligned(bytes, sizeof(Unit)));
  const auto threads = static_cast<std::uint32_t>(team.team_size());
  const Rectangle rectangle = locate_rectangle(record, block);
  const RecordLoop inner = record.loops()[0];
  const RecordLoop outer = record.loops()[1];
  const std::uint32_t run_shift = record.run_shift;
  const std::uint32_t width_shift = record.width_shift;
  const std::uint32_t gap_shift = width_shift > least_gap_shift ? width_shift : least_gap_shift;

  for (std::uint32_t first = team.team_rank(); first < size; first += in_flight * threads) {
    Unit words[in_flight] = {};
    for (std::uint32_t k = 0; k < in_flight; ++k) {
      const std::uint32_t slot = first + k * threads;
      const std::uint32_t i = slot >> width_shift;
      const std::uint32_t o = slot - (i << width_shift);
      if (slot < size && i < rectangle.run && o < rectangle.width) {
        words[k] = Units::read(record, rectangle.first_unit + o * inner.extent.value + i,
                               rectangle.from + i * inner.from + o * outer.from);
      }
    }
    for (std::uint32_t k = 0; k < in_flight; ++k) {
      const std::uint32_t slot = first + k * threads;
      if (slot < size) scratch[slot + (slot >> gap_shift)] = words[k];
    }
  }
  team.team_barrier();
  for (std::uint32_t place = team.team_rank(); place < size; place += threads) {
    const std::uint32_t o = place >> run_shift;
    const std::uint32_t i = place - (o << run_shift);
    const std::uint32_t slot = (i << width_shift) + o;
    if (i < rectangle.run && o < rectangle.width) {
      Units::write(rectangle.to + i * inner.to + o * outer.to, scratch[slot + (slot >> gap_shift)]);
    }
  }
}

}  // namespace ostraka::detail

#pragma once

#include <Kokkos_Macros.hpp>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <ostraka/kernels/element_type.hpp>

#include "kernels/copy/tile_job.hpp"
#include "kernels/types/number.hpp"

// The tables that the host writes and the kernel reads. A record is a loop nest over *units*:
// words of up to 16 bytes for a copy, elements for arithmetic. One team runs one *block* of units.

namespace ostraka::detail {

/// Records number their units with 32 bits; addresses always have 64.
inline constexpr std::int64_t most_bytes_in_record = std::int64_t{1} << 30;

/// Divides numbers below 2^31 with a multiplication and a shift.
struct Divisor {
  std::uint32_t value;
  std::uint32_t multiplier;
  std::uint32_t shift;

  static Divisor of(std::int64_t number) {
    const auto value = static_cast<std::uint32_t>(number);
    const auto shift = static_cast<std::uint32_t>(std::bit_width(value - 1));
    const std::uint64_t excess = (std::uint64_t{1} << shift) - value;
    return {value, static_cast<std::uint32_t>((excess << 32) / value + 1), shift};
  }

  /// Returns the remainder, and leaves the quotient in `number`.
  KOKKOS_FORCEINLINE_FUNCTION std::uint32_t split(std::uint32_t& number) const {
    const auto high = static_cast<std::uint32_t>(std::uint64_t{number} * multiplier >> 32);
    const std::uint32_t quotient = (high + number) >> shift;
    const std::uint32_t remainder = number - quotient * value;
    number = quotient;
    return remainder;
  }
};

/// A block is 16 KiB, but for the shortest units, which would keep a team too long.
KOKKOS_INLINE_FUNCTION constexpr std::uint32_t block_units(std::uint32_t unit_bytes) {
  return unit_bytes < 4 ? 4096 : 16384 / unit_bytes;
}

struct alignas(16) RecordLoop {
  std::int64_t to;  ///< In bytes.
  std::int64_t from;
  Divisor extent;
};

/// In the table it is followed by `depth` loops, the result's fastest first, and then, if it
/// computes, by the term table.
struct alignas(16) Record {
  Constant constant;  ///< What a fill reads.
  std::byte* to;
  const std::byte* from;
  std::uint32_t units;
  std::uint32_t unit_bytes;
  int depth;

  /// If set, the source is fastest along loop 1, and a block is a rectangle in loops 0 and 1.
  bool transposes;
  std::uint32_t run_shift;  ///< The rectangle's edges are 2^run_shift and 2^width_shift.
  std::uint32_t width_shift;
  Divisor runs;  ///< How many rectangles there are each way.
  Divisor widths;

  std::uint32_t terms;  ///< Zero unless it computes.
  ElementKind from_kind;
  ElementKind to_kind;
  bool scales;
  Combine combine;

  KOKKOS_FORCEINLINE_FUNCTION const RecordLoop* loops() const {
    return reinterpret_cast<const RecordLoop*>(this + 1);
  }

  /// For each term, its offset from `from` and then `depth` strides, all in bytes.
  KOKKOS_FORCEINLINE_FUNCTION const std::int64_t* term_table() const {
    return reinterpret_cast<const std::int64_t*>(loops() + depth);
  }
};

inline std::size_t aligned_for_record(std::size_t bytes) {
  return (bytes + alignof(Record) - 1) / alignof(Record) * alignof(Record);
}

/// Tells a team which record its block belongs to.
struct IndexEntry {
  std::uint32_t first_block;
  std::uint32_t offset;  ///< Of the record, in the table.
};

/// What one kernel runs. Pointers are the device's.
struct BatchTables {
  const std::byte* records = nullptr;
  const IndexEntry* index = nullptr;
  int entries = 0;
  int blocks = 0;
  bool computes = false;    ///< Whether any record does.
  bool transposes = false;  ///< Likewise.
};

}  // namespace ostraka::detail

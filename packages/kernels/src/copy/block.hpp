// Arithmetic sees only contiguous elements of its own type. Whatever is not goes through a buffer
// in the nearest cache, on the kernels that copy, transpose, convert and stream.
#pragma once

#include <ostraka/kernels/element_kind.hpp>

#include "simd/convert.hpp"

namespace ostraka::detail {

/// Rows of lanes in a tensor. Strides count bytes.
struct Block {
  std::int64_t elements() const { return lanes * rows; }
  bool has_dense_rows() const { return lanes == 1 || lane_stride == bytes; }
  bool is_dense() const { return has_dense_rows() && (rows == 1 || row_stride == lanes * bytes); }

  std::byte* data;
  std::int64_t bytes;  ///< Of an element.
  std::int64_t lanes, lane_stride;
  std::int64_t rows, row_stride;
};

struct BlockBuffer {
  static constexpr std::int64_t capacity = 16 << 10;

  alignas(64) std::byte data[capacity];
};

/// Between a tensor's type and another. Without a kernel they are the same.
struct Conversion {
  Conversion() = default;
  Conversion(ElementType from, ElementType to)
      : kernel(from == to ? nullptr : simd::find_convert(from, to)),
        from_bytes(from.bytes),
        to_bytes(to.bytes) {}

  simd::ConvertKernel* kernel = nullptr;
  std::int64_t from_bytes = 0, to_bytes = 0;
};

/// The blocks have the same extents.
void copy_block(const Block& to, const Block& from, bool streaming = false);
/// Leaves the block's elements dense at `to`.
void read_block(std::byte* to, const Block& from, const Conversion& conversion, BlockBuffer& spare);
void write_block(const Block& to, const std::byte* from, const Conversion& conversion,
                 BlockBuffer& spare, bool streaming);
/// Does nothing unless the block has contiguous runs.
void prefetch_block(const Block& block);

}  // namespace ostraka::detail

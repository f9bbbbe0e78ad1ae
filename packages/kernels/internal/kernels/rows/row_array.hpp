// Rows of any type and any strides, picked by index.
#pragma once

#include <cstddef>
#include <cstdint>
#include <ostraka/kernels/detail/host_device.hpp>
#include <ostraka/sharding/limits.hpp>

namespace ostraka::detail {

/// Where things lie that are numbered row-major over a few dims. Its strides count bytes.
struct Spacing {
  /// For any number of things.
  static Spacing even(std::int64_t stride) { return {1, {0}, {stride}}; }

  /// The next faster dim.
  void add(std::int64_t extent, std::int64_t stride) {
    if (extent == 1) return;
    const bool merges = dims > 0 && strides[dims - 1] == extent * stride;
    if (!merges) extents[dims++] = 1;
    extents[dims - 1] *= extent;
    strides[dims - 1] = stride;
  }

  std::int64_t count() const {
    std::int64_t product = 1;
    for (int dim = 0; dim < dims; ++dim) product *= extents[dim];
    return product;
  }

  OSTRAKA_INLINE std::int64_t operator[](std::int64_t number) const {
    std::int64_t offset = 0;
    for (int dim = dims - 1; dim > 0; --dim) {
      offset += number % extents[dim] * strides[dim];
      number /= extents[dim];
    }
    return offset + number * strides[0];
  }

  int dims = 0;
  std::int64_t extents[max_dims] = {};
  std::int64_t strides[max_dims] = {};
};

/// Item i is the row `places[order[first + i]]`, where a table that is null changes nothing.
struct RowArray {
  /// Rows of `columns` elements with no gaps in them, and by default none between them.
  static RowArray dense(const void* data, std::int64_t element_bytes, std::int64_t columns = 1,
                        std::int64_t row_stride = 0) {
    RowArray array{static_cast<std::byte*>(const_cast<void*>(data)), element_bytes,
                   Spacing::even(row_stride > 0 ? row_stride : columns * element_bytes)};
    array.columns.add(columns, element_bytes);
    return array;
  }

  std::int64_t row_bytes() const { return columns.count() * element_bytes; }

  OSTRAKA_INLINE std::byte* row(std::int64_t item) const {
    item += first;
    if (order != nullptr) item = order[item];
    return data + rows[places != nullptr ? places[item] : item];
  }

  std::byte* data = nullptr;
  std::int64_t element_bytes = 1;
  Spacing rows{}, columns{};
  const std::int32_t* order = nullptr;
  const std::int64_t* places = nullptr;
  std::int64_t first = 0;
};

}  // namespace ostraka::detail

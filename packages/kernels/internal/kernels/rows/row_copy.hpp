// On a device, each is one launch that nothing waits for.
#pragma once

#include <ostraka/kernels/element_kind.hpp>

#include "kernels/launch/launcher.hpp"
#include "kernels/rows/row_array.hpp"

namespace ostraka::detail {

/// Some columns of the first items of two arrays, whose rows have one shape and type.
struct RowCopy {
  RowArray to, from;
  std::int64_t items = 0;
  std::int64_t first_column = 0;
  std::int64_t columns = from.columns.count();
  bool streaming = false;  ///< The host may write past the cache.
};

void copy_rows(const Launcher& launcher, const RowCopy& copy);

/// Adds each of the first `items` rows of `from` to the row of `to` that its key names.
/// `from.order` must list them by key, and those of one key are added in its order. Keys from
/// `limit` on are skipped.
struct RowAddition {
  RowArray to, from;
  std::int64_t items = 0;
  const std::int32_t* keys = nullptr;  ///< By row of `from`.
  std::int32_t limit = 0;
};

/// Of a type with arithmetic. 16-bit floats are summed in `float`.
void add_rows(const Launcher& launcher, ElementType type, const RowAddition& addition);

}  // namespace ostraka::detail

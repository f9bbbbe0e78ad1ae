#include "kernels/rows/row_copy.hpp"

#include <bit>

#include "kernels/map/formula.hpp"
#include "kernels/simd/instruction_set.hpp"
#include "simd/short_copy.hpp"

namespace ostraka::detail {

/// Neighbouring threads take neighbouring words of a row or, where the rows lie closer together
/// than the columns, the same word of neighbouring rows.
template <class Word>
struct CopyRowWords {
  KOKKOS_FUNCTION void operator()(std::int64_t thread) const {
    const std::int64_t width = copy.columns * words;
    const std::int64_t item = items_fastest ? thread % copy.items : thread / width;
    const std::int64_t word = items_fastest ? thread / copy.items : thread % width;
    const std::int64_t column = copy.first_column + word / words;
    reinterpret_cast<Word*>(copy.to.row(item) + copy.to.columns[column])[word % words] =
        reinterpret_cast<const Word*>(copy.from.row(item) +
                                      copy.from.columns[column])[word % words];
  }

  RowCopy copy;
  std::int64_t words;  ///< Of an element.
  bool items_fastest;
};

/// The first item of a key adds all that have it.
template <class T>
struct AddRowElements : RowAddition {
  KOKKOS_FUNCTION std::int32_t key_at(std::int64_t item) const { return keys[from.order[item]]; }
  KOKKOS_FUNCTION bool starts_key(std::int64_t item) const {
    return key_at(item) < limit && (item == 0 || key_at(item - 1) != key_at(item));
  }

  KOKKOS_FUNCTION void add(std::int64_t item, std::int64_t column) const {
    const std::int32_t key = key_at(item);
    T& target = *reinterpret_cast<T*>(to.row(key) + to.columns[column]);
    auto total = convert<Accumulator<T>>(target);
    for (const std::int64_t offset = from.columns[column]; item < items && key_at(item) == key;
         ++item) {
      total = plus(total,
                   convert<Accumulator<T>>(*reinterpret_cast<const T*>(from.row(item) + offset)));
    }
    target = convert<T>(total);
  }

  KOKKOS_FUNCTION void operator()(std::int64_t thread) const {
    if (starts_key(thread / width)) add(thread / width, thread % width);
  }

  std::int64_t width;
};

namespace {

using DeviceRange = Range<Kokkos::DefaultExecutionSpace>;

/// The elements at the end of a row's dims that follow each other in both arrays.
std::int64_t common_run(const RowArray& a, const RowArray& b) {
  const auto run = [](const RowArray& array) {
    const int last = array.columns.dims - 1;
    return last >= 0 && array.columns.strides[last] == array.element_bytes
               ? array.columns.extents[last]
               : 1;
  };
  return std::min(run(a), run(b));
}

void copy_on_device(const Launcher& launcher, const RowCopy& copy) {
  auto misfits = std::uint64_t(copy.to.element_bytes | 8);
  for (const RowArray* array : {&copy.to, &copy.from}) {
    misfits |= reinterpret_cast<std::uintptr_t>(array->data);
    for (int dim = 0; dim < max_dims; ++dim)
      misfits |= array->rows.strides[dim] | array->columns.strides[dim];
  }
  const RowArray& strided =
      copy.to.columns.strides[0] > copy.from.columns.strides[0] ? copy.to : copy.from;
  const bool items_fastest =
      common_run(copy.to, copy.from) == 1 && strided.rows.strides[0] < strided.columns.strides[0];
  const auto launch = [&]<class Word>(Word /*word*/) {
    const std::int64_t words = copy.to.element_bytes / std::int64_t{sizeof(Word)};
    launch_kernel("ostraka::rows",
                  DeviceRange(launcher.device(), 0, copy.items * copy.columns * words),
                  CopyRowWords<Word>{copy, words, items_fastest});
  };
  const int zeros = std::countr_zero(misfits);
  zeros == 3   ? launch(std::uint64_t())
  : zeros == 2 ? launch(std::uint32_t())
               : launch(std::uint8_t());
}

/// Few enough that their addresses, and a cache line of each, stay near while the columns go by.
constexpr std::int64_t rows_in_block = 128;

struct RowBlock {
  std::byte* to[rows_in_block];
  const std::byte* from[rows_in_block];
  std::int64_t rows;
};

/// For rows that are one run, and go to neighbouring places. Their addresses need no table.
void copy_runs(const RowCopy& copy, std::int64_t first, std::int64_t last) {
  const simd::CopyKernels& kernels = simd::copy_kernels();
  const std::int64_t rows = last - first, bytes = copy.columns * copy.to.element_bytes;
  const std::int64_t to_stride = copy.to.rows.strides[0], from_stride = copy.from.rows.strides[0];
  std::byte* const to = copy.to.row(first);
  if (copy.from.order != nullptr) {
    kernels.gather({to, copy.from.data, copy.from.order + copy.from.first + first, rows, bytes,
                    to_stride, from_stride, copy.streaming});
  } else if (to_stride == bytes && from_stride == bytes) {
    kernels.copy[copy.streaming]({to, copy.from.row(first), rows * bytes});
  } else {
    kernels.copy[copy.streaming]({to, copy.from.row(first), bytes, {rows, to_stride, from_stride}});
  }
  if (copy.streaming) finish_streaming();
}

void copy_on_host(const RowCopy& copy, std::int64_t first, std::int64_t last) {
  const std::int64_t run = common_run(copy.to, copy.from), end = copy.first_column + copy.columns;
  const auto is_even = [](const RowArray& array) {
    return array.rows.dims == 1 && array.places == nullptr;
  };
  if (end <= run && copy.first_column == 0 && is_even(copy.to) && is_even(copy.from) &&
      copy.to.order == nullptr) {
    return copy_runs(copy, first, last);
  }
  RowBlock block;
  for (; first < last; first += rows_in_block) {
    block.rows = std::min(rows_in_block, last - first);
    for (std::int64_t r = 0; r < block.rows; ++r) block.to[r] = copy.to.row(first + r);
    for (std::int64_t r = 0; r < block.rows; ++r) block.from[r] = copy.from.row(first + r);
    for (std::int64_t column = copy.first_column, length = 0; column < end; column += length) {
      length = run == 1 ? 1 : std::min(run - column % run, end - column);
      const std::int64_t to = copy.to.columns[column], from = copy.from.columns[column];
      simd::with_copier(length * copy.to.element_bytes,
                        [&block, rows = block.rows, to, from](auto copy_run) {
                          for (std::int64_t r = 0; r < rows; ++r)
                            copy_run(block.to[r] + to, block.from[r] + from);
                        });
    }
  }
}

template <class T>
void add_on_host(const AddRowElements<T>& sum, std::int64_t first, std::int64_t last) {
  constexpr std::int64_t worthwhile_run = 16;
  const std::int64_t run = common_run(sum.to, sum.from);
  RowKernel* const add_run = is_short_float<T> || run < worthwhile_run
                                 ? nullptr
                                 : formula<formulas::Add>(type_of<T>).on_host;
  for (; first < last; ++first) {
    if (!sum.starts_key(first)) continue;
    for (std::int64_t column = 0; column < sum.width && add_run == nullptr; ++column)
      sum.add(first, column);
    const std::int32_t key = sum.key_at(first);
    for (std::int64_t item = first;
         add_run != nullptr && item < sum.items && sum.key_at(item) == key; ++item) {
      for (std::int64_t column = 0; column < sum.width; column += run) {
        std::byte* const target = sum.to.row(key) + sum.to.columns[column];
        const std::byte* const operands[] = {target, sum.from.row(item) + sum.from.columns[column]};
        add_run(nullptr, operands, target, run);
      }
    }
  }
}

}  // namespace

void copy_rows(const Launcher& launcher, const RowCopy& copy) {
  if (copy.items == 0 || copy.columns == 0) return;
  if (launcher.on_device()) return copy_on_device(launcher, copy);
  launcher.share(
      "ostraka::rows", copy.items,
      launcher.threads_for(2.0 * double(copy.items * copy.columns * copy.to.element_bytes)),
      [&](std::int64_t /*thread*/, std::int64_t first, std::int64_t last) {
        copy_on_host(copy, first, last);
      });
}

void add_rows(const Launcher& launcher, ElementType type, const RowAddition& addition) {
  const std::int64_t width = addition.to.columns.count(), elements = addition.items * width;
  if (elements == 0) return;
  with_type_of<kinds::numbers | kinds::short_floats>(type, [&]<class T>(TypeTag<T>) {
    const AddRowElements<T> sum{addition, width};
    if (launcher.on_device())
      return launch_kernel("ostraka::rows", DeviceRange(launcher.device(), 0, elements), sum);
    launcher.share("ostraka::rows", addition.items,
                   launcher.threads_for(3.0 * double(elements * type.bytes)),
                   [&](std::int64_t /*thread*/, std::int64_t first, std::int64_t last) {
                     add_on_host(sum, first, last);
                   });
  });
}

}  // namespace ostraka::detail

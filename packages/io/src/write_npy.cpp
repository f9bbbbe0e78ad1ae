#include <algorithm>
#include <bit>
#include <ostraka/io/detail/write_npy.hpp>

#include "headers.hpp"

namespace ostraka::detail {
namespace {

std::string npy_header(const std::string& type_name, const std::vector<std::int64_t>& shape,
                       bool column_major) {
  std::string text = "{'descr': '";
  text += std::endian::native == std::endian::big ? '>' : '<';
  text += type_name + "', 'fortran_order': " + (column_major ? "True" : "False") + ", 'shape': (";
  for (const std::int64_t extent : shape) text += std::to_string(extent) + ", ";
  text += "), }";

  // Magic, version 1.0 and a 16-bit length come first; the data starts on a multiple of 64.
  constexpr std::size_t preamble_bytes = npy_magic.size() + 4;
  text.append(63 - (preamble_bytes + text.size()) % 64, ' ').push_back('\n');
  std::string header(npy_magic);
  header += {1, 0, static_cast<char>(text.size() & 0xff), static_cast<char>(text.size() >> 8)};
  return header + text;
}

void write_widened(StagedFile& file, const bfloat16* values, std::int64_t count) {
  constexpr std::int64_t chunk = 1 << 18;
  std::vector<float> wide;
  for (std::int64_t done = 0; done < count; done += chunk) {
    wide.assign(values + done, values + std::min(count, done + chunk));
    file.write(wide.data(), wide.size() * sizeof(float));
  }
}

}  // namespace

void write_npy(StagedFile& file, const AnyShardedView& view) {
  std::vector<std::int64_t> shape(view.dims());
  std::int64_t elements = 1;
  bool row_major = true;
  for (int dim = view.dims() - 1; dim >= 0; --dim) {
    shape[dim] = view.local_extent(dim);
    row_major = row_major && (shape[dim] <= 1 || view.stride(dim) == elements);
    elements *= shape[dim];
  }

  const bool widen = view.element_type().kind == ElementKind::bfloat16;
  const ElementType stored = widen ? element_type_of<float> : view.element_type();
  const std::string header = npy_header(npy_type_name(stored).value(), shape, !row_major);
  file.write(header.data(), header.size());
  if (widen) {
    write_widened(file, static_cast<const bfloat16*>(view.data()), elements);
  } else {
    file.write(view.data(), elements * stored.bytes);
  }
}

}  // namespace ostraka::detail

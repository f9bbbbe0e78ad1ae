// Reading the elements of an open file.
#include <algorithm>
#include <bit>
#include <ostraka/io/detail/tensor_file.hpp>

#include "formats/checksums.hpp"
#include "formats/hdf5.hpp"
#include "formats/headers.hpp"
#include "formats/npz.hpp"
#include "parts/layout.hpp"
#include "span_reader.hpp"

namespace ostraka::detail {
namespace {

/// Turns elements as the file stores them into this machine's.
void decode(const StoredTensor& tensor, std::span<std::byte> elements) {
  const auto [kind, bytes] = tensor.element_type;
  if (kind == ElementKind::boolean) {
    // NumPy reads any other byte as true; C++ allows a bool to be only 0 or 1.
    for (std::byte& value : elements) value = std::byte{value != std::byte{0}};
  }
  const bool native = tensor.big_endian == (std::endian::native == std::endian::big);
  if (native || kind == ElementKind::opaque) return;
  const bool is_complex = kind == ElementKind::complex64 || kind == ElementKind::complex128;
  const int width = is_complex ? bytes / 2 : bytes;
  for (auto number = elements.begin(); number != elements.end(); number += width) {
    std::reverse(number, number + width);
  }
}

}  // namespace

const Input& TensorFile::data_file(int number) const {
  const DataFile& data = catalogue_.files[number];
  if (open_number_ == number) return *open_file_;
  if (npz_) {
    open_file_ = open_npz_member(npz_, number);
    open_number_ = number;
    return *open_file_;
  }
  const auto file =
      std::make_shared<InputFile>(folder_.empty() ? data.path : path_inside(folder_, data.path));
  if (!data.seed && file->version() != data.version) {
    file->fail("it has changed since its index was opened; open the index again");
  }
  const std::int64_t bytes = data.bytes + (data.seed ? checksum_bytes(data.bytes) : 0);
  file->require(0, bytes, "the data");
  if (file->size() > bytes) {
    file->fail("it is damaged: it has " + std::to_string(file->size()) + " bytes instead of " +
               std::to_string(bytes));
  }
  open_file_ = file;
  open_number_ = number;
  return *open_file_;
}

void TensorFile::check_files(int first, int step) const {
  for (int number = first; number < std::ssize(catalogue_.files); number += step) data_file(number);
}

void TensorFile::verify_read(const StoredTensor& tensor) const {
  if (tensor.bytes == 0) return;
  const int number = tensor.places.front().file;
  const DataFile& data = catalogue_.files[number];
  if (data.seed) return;
  // A save by Ostraka makes another file, and leaves the open one as it is.
  const std::optional<FileVersion> now = version_of(data.path);
  if (now && now->inode == data.version.inode && now != data.version) {
    fail_to_read(data.path, "it has changed since it was opened; open it again");
  }
  if (npz_) data_file(number).verify();
}

void TensorFile::drop_cache() const {
  if (hdf5_) close_dataset(*hdf5_);
}

void TensorFile::read(const StoredTensor& tensor, const Part& part) const {
  for (const Overlap& overlap : overlaps(tensor.cuts, part)) {
    if (hdf5_) {
      read_hdf5(*hdf5_, tensor, overlap.tile, part);
      continue;
    }
    const Place place = tensor.places[overlap.piece];
    const DataFile& data = catalogue_.files[place.file];
    const Input& file = data_file(place.file);
    SpanReader reader([&](std::int64_t offset, std::int64_t bytes, std::byte* to) {
      offset += place.offset;
      data.seed ? read_checked(file, data, offset, bytes, to) : file.read(offset, bytes, to);
    });
    for_each_span(tensor.cuts, overlap, part, [&](auto... span) { reader.add(span...); });
    reader.flush();
  }
  decode(tensor, {part.data, part.data + part.bytes()});
}

void TensorFile::read(const StoredTensor& tensor, std::int64_t first, std::int64_t count,
                      std::byte* to) const {
  const std::int64_t bytes = tensor.element_type.bytes;
  const Place place = tensor.places.front();
  if (!hdf5_ && !catalogue_.files[place.file].seed) {
    data_file(place.file).read(place.offset + first * bytes, count * bytes, to);
    return decode(tensor, {to, to + count * bytes});
  }
  if (hdf5_) expect_rows(*hdf5_, tensor);
  const Sharding whole = uncut(tensor.shape);
  while (count > 0) {
    // The largest contiguous box that starts here.
    Box box;
    std::int64_t rest = first, taken = 1;
    bool growing = true;
    for (int level = 0; level < whole.dims(); ++level) {
      const int dim = dim_at(level, whole.dims(), tensor.column_major);
      const std::int64_t extent = tensor.shape[dim], index = rest % extent;
      const std::int64_t length = growing ? std::min(extent - index, count / taken) : 1;
      box[dim] = {index, index + length};
      growing = growing && length == extent;
      taken *= length;
      rest /= extent;
    }
    read(tensor, {whole, 0, box, to, bytes, tensor.column_major});
    first += taken;
    count -= taken;
    to += taken * bytes;
  }
}

}  // namespace ostraka::detail

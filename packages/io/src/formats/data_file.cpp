#include "formats/data_file.hpp"

#include <algorithm>
#include <ostraka/sharding/detail/arithmetic.hpp>

#include "formats/manifest.hpp"

namespace ostraka::detail {
namespace {

constexpr std::int64_t entry_bytes = 8;

/// Whole blocks, so that the first piece starts on a page.
std::int64_t index_bytes(std::size_t tensors) {
  return ceil_div(static_cast<std::int64_t>(tensors) * entry_bytes, block_bytes) * block_bytes;
}

/// It ties the data to its save and its number.
std::uint32_t seed_of(const std::string& path) {
  const std::string name = path.substr(path.rfind('/') + 1);
  return crc32c(0, name.data(), name.size());
}

std::int64_t bytes_in_file(const StoredTensor& tensor, int number) {
  const int position = number - tensor.first_file;
  if (position < 0 || position >= tensor.writers.mesh.positions) return 0;
  const int piece = tensor.writers.piece_of(position);
  return piece < 0 ? 0 : piece_bytes(tensor.cuts, piece, tensor.element_type);
}

}  // namespace

std::int64_t data_file_bytes(const std::vector<StoredTensor>& tensors, int number) {
  std::int64_t bytes = 0;
  for (const StoredTensor& tensor : tensors) {
    bytes = std::min(saturating_add(bytes, bytes_in_file(tensor, number)), max_tensor_bytes);
  }
  return bytes == 0 ? 0 : index_bytes(tensors.size()) + bytes;
}

DataFileWriter::DataFileWriter(const std::string& path, const std::vector<StoredTensor>& tensors,
                               int number)
    : file_(path, OutputFile::Mode::create, path),
      sums_(seed_of(path)),
      table_end_(index_bytes(tensors.size())) {
  std::vector<std::byte> index(table_end_);
  auto byte = index.begin();
  for (const StoredTensor& tensor : tensors) {
    for (int i = 0; i < entry_bytes; ++i) *byte++ = static_cast<std::byte>(table_end_ >> 8 * i);
    table_end_ += bytes_in_file(tensor, number);
  }
  planned_end_ = table_end_;
  file_.reserve(table_end_ + checksum_bytes(table_end_));
  append(index.data(), std::ssize(index));
}

void DataFileWriter::append(const std::byte* data, std::int64_t bytes) {
  constexpr std::int64_t request = 4 << 20;  // It is still in the cache when it is summed.
  constexpr std::size_t table_request = 1 << 20;
  for (const std::byte* end = data + bytes; data < end; data += bytes) {
    // Requests that start on a multiple of their size fill whole stripes and huge pages.
    bytes = std::min<std::int64_t>(request - data_end_ % request, end - data);
    file_.write_at(data_end_, bytes, data);
    sums_.add(data, bytes);
    data_end_ += bytes;
    if (sums_.table.size() >= table_request) write_table();
  }
}

void DataFileWriter::finish() {
  // The old checkpoint must not give way to one that cannot be read.
  if (data_end_ != planned_end_) file_.fail("its pieces do not have the sizes in its index");
  sums_.finish();
  write_table();
}

void DataFileWriter::write_table() {
  file_.write_at(table_end_, std::ssize(sums_.table), sums_.table.data());
  table_end_ += std::ssize(sums_.table);
  sums_.table.clear();
}

DataFileReader::DataFileReader(const std::string& path, std::size_t tensors)
    : file_(path),
      data_{path, bytes_before_checksums(file_.size()), seed_of(path)},
      index_bytes_(index_bytes(tensors)) {}

std::int64_t DataFileReader::start_of(std::size_t tensor, std::int64_t bytes) const {
  const std::int64_t entry = static_cast<std::int64_t>(tensor) * entry_bytes;
  if (data_.bytes < index_bytes_) file_.fail("it is cut short within its index");
  if (const std::int64_t wanted = entry - entry % block_bytes; wanted != block_start_) {
    block_start_ = -1;
    block_.resize(block_bytes);
    read(wanted, block_bytes, block_.data());
    block_start_ = wanted;
  }
  std::uint64_t digits = 0;
  for (std::int64_t i = entry_bytes - 1; i >= 0; --i) {
    digits = digits << 8U | static_cast<std::uint8_t>(block_[entry - block_start_ + i]);
  }
  const auto start = static_cast<std::int64_t>(digits);
  if (start < index_bytes_ || start > data_.bytes - bytes) {
    file_.fail("it is damaged: its index puts a piece outside its data");
  }
  return start;
}

void DataFileReader::read(std::int64_t offset, std::int64_t bytes, std::byte* to) const {
  read_checked(file_, data_, offset, bytes, to);
}

}  // namespace ostraka::detail

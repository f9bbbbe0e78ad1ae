#include "device_batch.hpp"

#include <algorithm>
#include <cstring>
#include <ostraka/sharding/error.hpp>
#include <string>

#include "write_record.hpp"

namespace ostraka::detail {
namespace {

/// With one more record's blocks, which are no more than its units, this still fits an `int`.
constexpr int most_blocks = 1 << 29;

std::size_t index_bytes(std::size_t entries) {
  return aligned_for_record(entries * sizeof(IndexEntry));
}

}  // namespace

DeviceBatch::DeviceBatch(std::size_t table_bytes, std::int64_t most_bytes)
    : ring_(table_bytes), most_bytes_(most_bytes) {
  index_.reserve(table_bytes / sizeof(Record));
}

void DeviceBatch::add(const Exec& exec, const TileJob& job, const Window& part) {
  int most_loops = 0, slowest = -1;
  std::int64_t bytes = job.result.type.bytes;
  for (int dim = 0; dim < job.tile.dims; ++dim) {
    if (part.extents[dim] == 1) continue;
    most_loops += 2;
    bytes *= part.extents[dim];
    if (slowest < 0 || job.result.strides[dim] > job.result.strides[slowest]) slowest = dim;
  }
  const bool fits = record_bytes(job, most_loops) + index_bytes(1) <= ring_.capacity();
  if (fits && (bytes <= most_bytes_ || slowest < 0))
    return for_each_nest(job, part, [&](const TileNest& nest) { record(exec, nest); });
  if (slowest < 0) {
    throw Error("a reduction on the device has too many terms for its " +
                std::to_string(ring_.capacity()) + " bytes of tables; reduce along fewer axes");
  }
  Window half = part;
  half.extents[slowest] /= 2;
  add(exec, job, half);
  half.first[slowest] += half.extents[slowest];
  half.extents[slowest] = part.extents[slowest] - half.extents[slowest];
  add(exec, job, half);
}

void DeviceBatch::launch(const Exec& exec) {
  if (empty()) return;
  const std::size_t offset = ring_.take(index_bytes(index_.size()));
  std::memcpy(ring_.on_host(offset), index_.data(), index_.size() * sizeof(IndexEntry));
  tables_.records = ring_.on_device(0);
  tables_.index = reinterpret_cast<const IndexEntry*>(ring_.on_device(offset));
  tables_.entries = static_cast<int>(index_.size());
  index_.clear();
  ring_.publish(exec);
  kernel_.launch(exec, std::exchange(tables_, {}));
}

void DeviceBatch::discard() {
  index_.clear();
  tables_ = {};
}

void DeviceBatch::wait(const Exec& exec) {
  fence(exec);
  ring_.forget(exec, nullptr);
}

void DeviceBatch::make_room(const Exec& exec, std::size_t bytes) {
  // Wrapping a little early, between batches, saves cutting one in two.
  const bool nearly_full = empty() && ring_.room() < ring_.capacity() / 4;
  if (nearly_full || ring_.room() < bytes + index_bytes(index_.size() + 1)) {
    launch(exec);
    ring_.wrap();
  }
  if (tables_.blocks > most_blocks) {
    launch(exec);
    make_room(exec, bytes);
  }
}

void DeviceBatch::record(const Exec& exec, const TileNest& nest) {
  const std::size_t bytes = record_bytes(nest.job(), nest.size());
  make_room(exec, bytes);
  const std::size_t offset = ring_.take(bytes);
  const Record& record = write_record(nest, ring_.on_host(offset), ring_.on_device(offset));
  index_.push_back(
      {static_cast<std::uint32_t>(tables_.blocks), static_cast<std::uint32_t>(offset)});
  tables_.blocks += static_cast<int>(count_blocks(record));
  tables_.computes |= record.terms > 0;
  tables_.transposes |= record.transposes;
}

}  // namespace ostraka::detail

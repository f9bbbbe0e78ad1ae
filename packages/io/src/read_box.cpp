#include <algorithm>
#include <cstring>

#include "formats/headers.hpp"
#include "parts/layout.hpp"
#include "parts/part.hpp"
#include "read_tensor.hpp"

namespace ostraka::detail {

StoredTensor box_of(const StoredTensor& tensor, const TensorBox& box) {
  const std::vector<std::int64_t>&offset = box.offset.values(), &shape = box.shape.values();
  bool fits = offset.size() == tensor.shape.size() && shape.size() == tensor.shape.size();
  for (std::size_t dim = 0; fits && dim < shape.size(); ++dim)
    fits = offset[dim] >= 0 && shape[dim] >= 0 && shape[dim] <= tensor.shape[dim] - offset[dim];
  if (!fits) {
    throw ShardingError("cannot load the box of shape " + to_string(shape) + " at " +
                        to_string(offset) + ": it does not lie in " + excerpt(tensor.name) +
                        ", of shape " + to_string(tensor.shape));
  }
  StoredTensor smaller = tensor;
  smaller.shape = shape;
  smaller.cuts = uncut(shape);
  smaller.bytes = smaller.cuts.elements() * tensor.element_type.bytes;
  return smaller;
}

// A layout to load has long runs, so a part has few blocks for its size.
void read_part_of_box(const TensorFile& file, const StoredTensor& tensor, const TensorBox& box,
                      const Part& part) {
  const Sharding whole = uncut(tensor.shape);
  const Tile all = overlaps(uncut(box.shape), part).front().tile;
  std::vector<std::vector<Segment>> blocks(all.dims);
  std::int64_t count = 1;
  for (int dim = 0; dim < all.dims; ++dim) {
    for (const Segment& segment : segments_of(all, dim)) {
      for (std::int64_t k = 0; k < segment.count; ++k) {
        blocks[dim].push_back({.length = segment.length,
                               .source_start = segment.source_start + k * segment.source_stride,
                               .target_start = segment.target_start + k * segment.target_stride});
      }
    }
    count *= std::ssize(blocks[dim]);
  }

  std::vector<std::byte> buffer;
  for (std::int64_t number = 0; number < count; ++number) {
    Overlap block{0, {}};
    Tile& tile = block.tile;
    tile.dims = all.dims;
    Box stored;
    std::int64_t rest = number;
    for (int dim = 0; dim < all.dims; rest /= std::ssize(blocks[dim++])) {
      Segment& segment = tile.segments.emplace_back(blocks[dim][rest % std::ssize(blocks[dim])]);
      const std::int64_t first = box.offset.values()[dim] + std::exchange(segment.source_start, 0);
      stored[dim] = {first, first + segment.length};
      tile.extents[dim] = segment.length;
      tile.first_segment[dim + 1] = dim + 1;
    }
    if (count > 1) buffer.resize(tile.elements() * part.element_bytes);
    file.read(tensor, {whole, 0, stored, count > 1 ? buffer.data() : part.data, part.element_bytes,
                       part.column_major});
    if (count == 1) return;
    for_each_span(
        uncut(std::span(tile.extents.data(), tile.dims)), block, part,
        [&](auto offset, auto bytes, auto* to) { std::memcpy(to, &buffer[offset], bytes); });
  }
}

}  // namespace ostraka::detail

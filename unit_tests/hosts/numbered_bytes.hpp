// Matrices of bytes in which every bit of an index shows.
#pragma once

#include <ostraka/view/for_each.hpp>
#include <ostraka/view/redistribute.hpp>
#include <support/test.hpp>
#include <support/world.hpp>

namespace ostraka::test {

using Bytes = ShardedView<std::uint8_t**, Kokkos::LayoutStride, Kokkos::HostSpace>;

struct ByteAt {
  KOKKOS_INLINE_FUNCTION std::uint8_t operator()(std::uint64_t i, std::uint64_t j) const {
    return (i * 0x9e3779b97f4a7c15U + j * 0xc2b2ae3d27d4eb4fU) >> 56U;
  }
};

inline Bytes numbered_bytes(const Mesh& mesh, const Shape& shape, const std::string& placements,
                            bool node_shared = false) {
  const Bytes bytes =
      AnyShardedView("bytes", mesh, shape, placements, element_type_of<std::uint8_t>,
                     {Space::host, Order::right(2), node_shared});
  fill(bytes, ByteAt{});
  return bytes;
}

/// For a piece that is one box.
inline std::int64_t count_misnumbered(const Bytes& bytes) {
  const std::vector<std::int64_t> offset = bytes.sharding().global_offset(bytes.mesh().rank());
  const auto* data =
      static_cast<const std::uint8_t*>(static_cast<const AnyShardedView&>(bytes).data());
  const int outer = bytes.stride(0) >= bytes.stride(1) ? 0 : 1, inner = 1 - outer;
  const std::int64_t length = bytes.local_extent(inner), step = bytes.stride(inner);
  std::int64_t wrong = 0;
  for (std::int64_t a = 0; a < bytes.local_extent(outer); ++a) {
    const std::uint8_t* line = data + a * bytes.stride(outer);
    const std::int64_t at = offset[outer] + a, first = offset[inner];
    for (std::int64_t b = 0; b < length; ++b) {
      wrong += line[b * step] != (outer == 0 ? ByteAt{}(at, first + b) : ByteAt{}(first + b, at));
    }
  }
  return wrong;
}

}  // namespace ostraka::test

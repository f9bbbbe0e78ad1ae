#include "host_tiles.hpp"
#include "kernels/copy/planned_copy.hpp"
#include "kernels/types/number.hpp"
#include "nest/host_walk.hpp"
#include "simd/copy.hpp"
#include "tile_nest.hpp"

namespace ostraka::detail {
namespace {

/// The two loops of a nest that one kernel call covers, at levels `inner` and `outer`.
struct FirstPlane {
  Plane plane;
  PlaneKernel* kernel;
  int inner;
  int outer;
  bool transposes;
  bool is_all;
};

OSTRAKA_HOST_INLINE FirstPlane first_plane(const TileNest& nest, const std::byte* from) {
  const TileJob& job = nest.job();
  std::int64_t bytes = job.result.type.bytes;
  const int inner = nest.has_contiguous_rows() ? 1 : 0;
  if (inner == 1) bytes *= nest[0].extent;
  const int fastest_read =
      bytes <= simd::longest_transposed_item ? nest.fastest_read(inner) : inner;
  const bool transposes = fastest_read != inner;
  const int outer = transposes ? fastest_read : inner + 1;
  const simd::CopyKernels& kernels = simd::copy_kernels();
  return {{nest.origin(job.result), from, bytes, nest.plane_loop(inner), nest.plane_loop(outer)},
          (transposes ? kernels.transpose : kernels.copy)[job.streaming],
          inner,
          outer,
          transposes,
          nest.size() <= inner + 2};
}

void copy_nest(TileNest& nest, const std::byte* from) {
  const FirstPlane first = first_plane(nest, from);
  Plane plane = first.plane;
  if (first.is_all) return first.kernel(plane);
  for (int level = 0; level < nest.size(); ++level) {
    if (level <= first.inner || level == first.outer) nest[level].block = nest[level].extent;
  }
  // A plane whose rows on one side are shorter than a burst shares its cache lines with the next
  // planes, so it goes in parts that are still cached when those come.
  const bool short_reads = plane.outer.extent * plane.bytes < simd::burst_bytes;
  const bool in_parts =
      first.transposes && (short_reads || plane.inner.extent * plane.bytes < simd::burst_bytes);
  if (in_parts) {
    Loop parts = nest.take(&nest[short_reads ? first.inner : first.outer]);
    if (short_reads) nest.sort_by([](const Loop& loop) { return loop.distance(first_term); });
    parts.block = 128;
    nest.add(parts);
  }
  HostWalk walk(nest);
  do {
    plane.to = first.plane.to + walk.offsets()[result_tensor];
    plane.from = from + walk.offsets()[first_term];
    if (in_parts) (short_reads ? plane.inner : plane.outer).extent = walk.extent(nest.size() - 1);
    first.kernel(plane);
  } while (walk.next());
}

}  // namespace

PlannedCopy::PlannedCopy(const TileJob& job) {
  constexpr std::int64_t largest = 16 << 10;
  if (!is_plain_copy(job) || job.tile.elements() * job.result.type.bytes > largest) return;
  RunWalk walk(job, job.window);
  const TileNest nest(job, walk.box());
  const FirstPlane first = first_plane(nest, nest.origin(job.terms[0]));
  if (!first.is_all || walk.advance()) return;
  kernel_ = first.kernel;
  to_offset_ = first.plane.to - job.result.data;
  from_offset_ = first.plane.from - job.terms[0].data;
  bytes_ = first.plane.bytes;
  inner_ = first.plane.inner;
  outer_ = first.plane.outer;
}

void copy_on_host(const TileJob& job, const Window& part) {
  const Constant identity =
      job.terms.empty() ? identity_of(job.result.type, job.combine.op) : Constant();
  for_each_nest(job, part, [&](TileNest& nest) {
    copy_nest(nest, job.terms.empty() ? identity.data() : nest.origin(job.terms[0]));
  });
}

}  // namespace ostraka::detail

#include "host_tiles.hpp"

#include "kernels/simd/instruction_set.hpp"
#include "tile_nest.hpp"

namespace ostraka::detail {
namespace {

void run_part(const TileJob& job, const Window& part) {
  computes(job) ? combine_on_host(job, part) : copy_on_host(job, part);
}

/// The result's slowest dim among those long enough to share evenly; failing that, the longest.
int choose_shared_dim(const TileJob& job, std::int64_t threads) {
  const auto merit = [&](int d) {
    return std::pair(std::min(job.window.extents[d], 8 * threads), std::abs(job.result.strides[d]));
  };
  int best = 0;
  for (int d = 1; d < job.tile.dims; ++d) {
    if (merit(d) > merit(best)) best = d;
  }
  return best;
}

}  // namespace

void run_on_host(const Launcher& launcher, const TileJob& job) {
  double bytes = double(job.result.type.bytes) * double(job.terms.size() + 1);
  for (int d = 0; d < job.tile.dims; ++d) bytes *= double(job.window.extents[d]);
  const std::int64_t threads = launcher.threads_for(bytes);
  if (threads <= 1 || job.tile.dims == 0) return run_part(job, job.window);

  const int dim = choose_shared_dim(job, threads);
  const std::int64_t extent = job.window.extents[dim], line = cache_line_bytes();
  const std::int64_t step =
      extent > 8 * line * threads ? line : 1;  // Cuts then fall between lines.
  launcher.share("ostraka::tile", ceil_div(extent, step), threads,
                 [&](std::int64_t /*thread*/, std::int64_t first, std::int64_t last) {
                   Window part = job.window;
                   part.first[dim] += first * step;
                   part.extents[dim] = std::min(last * step, extent) - first * step;
                   run_part(job, part);
                   if (job.streaming) finish_streaming();
                 });
}

}  // namespace ostraka::detail

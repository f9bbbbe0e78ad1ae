#include "local_fft.hpp"

#include <algorithm>
#include <bit>
#include <ostraka/sharding/detail/arithmetic.hpp>

namespace ostraka::detail::fft {
namespace {

constexpr std::int64_t host_block_bytes = 64 << 10;
constexpr std::int64_t device_block_bytes = 16 << 20;
/// Several dims are done on so much of the tensor at a time, while it stays in the cache.
constexpr std::int64_t cached_bytes = 256 << 10;
/// A call of the library costs about as much as a line this long.
constexpr std::int64_t short_line = 32;

std::int64_t elements_of(const LocalFft::Job& job) {
  std::int64_t elements = 1;
  for (std::size_t dim = 0; dim < job.transform.shape.size(); ++dim) elements *= job.extents[dim];
  return elements;
}

/// The slowest dim of the batch, if there are several dims to do; otherwise -1.
int dim_to_slice(const LocalFft::Job& job) {
  int slowest = -1;
  for (int dim = 0; dim < std::ssize(job.transform.shape); ++dim) {
    if (job.extents[dim] == 1) continue;
    if (slowest < 0 || job.input.strides[dim] > job.input.strides[slowest]) slowest = dim;
  }
  return slowest < 0 || std::has_single_bit(job.dims) || has_dim(job.dims, slowest) ? -1 : slowest;
}

}  // namespace

LinePass LocalFft::make_pass(const Job& job, int dim, const Array& from, const Array& to,
                             double scale) {
  const Transform& transform = job.transform;
  const bool is_forward = transform.kind == Kind::forward || transform.kind == Kind::from_real;
  const Kind kind = dim == transform.real_dim ? transform.kind
                    : is_forward              ? Kind::forward
                                              : Kind::backward;
  LineShape shape{kind, complex_.bytes, transform.shape[dim]};
  const auto lines_in = [&](const Array& array, bool is_real) {
    return Lines{array.data,
                 {},
                 array.strides[dim],
                 is_real ? shape.length : shape.complex_length(),
                 complex_.bytes / (is_real ? 2 : 1)};
  };
  LinePass pass{{},
                nullptr,
                1,
                1,
                lines_in(from, kind == Kind::from_real),
                lines_in(to, kind == Kind::to_real),
                scale};
  if (kind == Kind::to_real) pass.from.order = job.mode_order;

  // Neighbours in a block should be neighbours at the end whose lines have gaps.
  const Array& lead = pass.from.stride == pass.from.element_bytes ? to : from;
  const int rank = static_cast<int>(transform.shape.size());
  for (DimSet left = ((1U << rank) - 1) & ~(1U << dim); left != 0;) {
    int slowest = std::countr_zero(left);
    for (int other = slowest; other < rank; ++other) {
      if (has_dim(left, other) && lead.strides[other] > lead.strides[slowest]) slowest = other;
    }
    left &= ~(1U << slowest);
    pass.from.starts.add(job.extents[slowest], from.strides[slowest]);
    pass.to.starts.add(job.extents[slowest], to.strides[slowest]);
    pass.count *= job.extents[slowest];
  }

  if (on_device_) {
    shape.pitch = shape.complex_length();
    const std::int64_t most = std::max<std::int64_t>(1, device_block_bytes / shape.pitch_bytes());
    shape.lines = pass.block = ceil_div(pass.count, ceil_div(pass.count, most));
  } else {
    // An odd number of cache lines, so that the lines of a block do not share their sets.
    const std::int64_t in_cache_line = 64 / complex_.bytes;
    shape.pitch = (ceil_div(shape.complex_length(), in_cache_line) | 1) * in_cache_line;
    const std::int64_t least = shape.pitch_bytes() > 16 * host_block_bytes ? 1 : in_cache_line;
    pass.block = std::clamp<std::int64_t>(
        std::int64_t(std::bit_ceil(std::uint64_t(host_block_bytes / shape.pitch_bytes()))), least,
        32);
    shape.lines = shape.length < short_line ? pass.block : 1;
  }
  auto plan = plans_.find(shape);
  if (plan == plans_.end())
    plan =
        plans_.emplace(shape, on_device_ ? device_line_plan(shape) : host_line_plan(shape)).first;
  pass.shape = shape;
  pass.plan = plan->second.get();
  return pass;
}

template <class Visit>
void LocalFft::for_each_pass(const Job& job, const Visit& visit) {
  const Transform& transform = job.transform;
  const DimSet real = transform.has_real_dim(job.dims) ? 1U << transform.real_dim : 0;
  for (DimSet left = job.dims; left != 0;) {
    const bool takes_real =
        (left & real) != 0 && (transform.kind == Kind::from_real || left == real);
    const int dim = takes_real ? transform.real_dim : int(std::bit_width(left & ~real)) - 1;
    const Array& from = left == job.dims ? job.input : job.work;
    left &= ~(1U << dim);
    visit(make_pass(job, dim, from, left == 0 ? job.output : job.work, left == 0 ? job.scale : 1));
  }
}

void LocalFft::prepare(const Job& job) {
  if (elements_of(job) == 0) return;
  std::int64_t blocks = 1;
  for_each_pass(job, [&](const LinePass& pass) {
    blocks = std::max(blocks, on_device_ ? 1 : ceil_div(pass.count, pass.block));
    const std::int64_t bytes = (pass.block + pass.shape.lines) * pass.shape.pitch_bytes();
    thread_bytes_ = std::max(thread_bytes_, bytes + 64);
  });
  buffer_.reserve(thread_bytes_ *
                  std::min<std::int64_t>(blocks, Launcher::on_all_threads().threads()));
}

void LocalFft::release() {
  buffer_.release();
  // A library's tables and work area are about as large as the lines that it is given.
  std::erase_if(plans_, [](const auto& plan) {
    return plan.first.lines * plan.first.pitch_bytes() > cached_bytes;
  });
}

void LocalFft::run(const Launcher& launcher, const Job& job) {
  const std::int64_t bytes = elements_of(job) * complex_.bytes;
  if (bytes == 0) return;
  std::byte* const buffers = buffer_.reserve(0);
  if (on_device_)
    return for_each_pass(job,
                         [&](const LinePass& pass) { run_on_device(launcher, pass, buffers); });

  const std::int64_t threads =
      std::min(launcher.threads_for(double(bytes)), this->bytes() / thread_bytes_);
  const int dim = dim_to_slice(job);
  if (dim < 0 || job.extents[dim] < 4 * threads) {
    return for_each_pass(job, [&](const LinePass& pass) {
      launcher.share("ostraka::fft", ceil_div(pass.count, pass.block), threads,
                     [&](std::int64_t thread, std::int64_t first, std::int64_t last) {
                       run_on_host(pass, first * pass.block,
                                   std::min(last * pass.block, pass.count),
                                   buffers + thread * thread_bytes_);
                     });
    });
  }

  // The host's plans do not depend on the batch, so threads only look them up.
  const std::int64_t step = std::max<std::int64_t>(1, cached_bytes / (bytes / job.extents[dim]));
  launcher.share("ostraka::fft", job.extents[dim], threads,
                 [&](std::int64_t thread, std::int64_t first, std::int64_t last) {
                   for (; first < last; first += step) {
                     Job slice{job.transform,
                               job.dims,
                               job.scale,
                               job.extents,
                               job.input.from(dim, first),
                               job.work.from(dim, first),
                               job.output.from(dim, first),
                               job.mode_order};
                     slice.extents[dim] = std::min(step, last - first);
                     for_each_pass(slice, [&](const LinePass& pass) {
                       run_on_host(pass, 0, pass.count, buffers + thread * thread_bytes_);
                     });
                   }
                 });
}

}  // namespace ostraka::detail::fft

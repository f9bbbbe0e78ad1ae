#include "kernels/rows/row_queue.hpp"

#include <algorithm>

#include "kernels/launch/teams.hpp"
#include "simd/rows.hpp"

namespace ostraka::detail {
namespace {

using DeviceExec = Kokkos::DefaultExecutionSpace;

/// A device thread does several columns, so that their loads overlap and share its index work.
constexpr std::int64_t columns_for_thread = 4;

/// Neighbouring threads write neighbouring addresses: columns of one item or, if the target is
/// column-major, one column of several items.
template <class T, class Job>
struct DeviceColumns {
  KOKKOS_FUNCTION void operator()(std::int64_t thread) const {
    const std::int64_t item = items_fastest ? thread % job.count : thread / lanes;
    const std::int64_t lane = items_fastest ? thread / job.count : thread % lanes;
    for (std::int64_t column = lane; column < job.width; column += lanes) {
      job.template element<T>(item, column);
    }
  }

  Job job;
  std::int64_t lanes;
  bool items_fastest;
};

template <class T>
struct DeviceDots {
  using Sum = Accumulator<T>;

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    for (std::int64_t i = team.league_rank(); i < job.count; i += team.league_size()) {
      for (std::int64_t c = job.begin[i]; c < job.begin[i + 1]; ++c) {
        Sum dot = 0;
        Kokkos::parallel_reduce(
            Kokkos::TeamThreadRange(team, job.width),
            [&](std::int64_t column, Sum& sum) {
              sum += static_cast<Sum>(*job.from.template at<T>(job.source[i], column)) *
                     static_cast<Sum>(*job.paired.template at<T>(job.target[c], column));
            },
            dot);
        if (team.team_rank() == 0) job.dots[c] = dot;
      }
    }
  }

  SpreadJob job;
};

template <class T, class Job>
void run_on_device(const DeviceExec& exec, const Job& job) {
  if constexpr (std::is_same_v<Job, SpreadJob>) {
    if (job.dots != nullptr) {
      launch_kernel("ostraka::dots",
                    make_teams(exec, job.count, std::min(team_size, device_warp_size)),
                    DeviceDots<T>{job});
    }
  }
  const std::int64_t warps = (job.width - 1) / (device_warp_size * columns_for_thread) + 1;
  const std::int64_t lanes = std::min(warps * device_warp_size, std::int64_t{job.width});
  launch_kernel("ostraka::rows", Range<DeviceExec>(exec, 0, job.count * lanes),
                DeviceColumns<T, Job>{job, lanes, job.to.row_stride < job.to.column_stride});
}

}  // namespace

template <class Job>
void RowQueue::run(ElementType type, const Job& job, bool streaming) {
  if (job.count == 0) return;
  if (launcher_.on_device()) {
    running_ = true;
    return with_type_of<row_kinds>(
        type, [&]<class T>(TypeTag<T>) { run_on_device<T>(launcher_.device(), job); });
  }
  const auto work = [&](std::int64_t /*thread*/, std::int64_t first, std::int64_t last) {
    if constexpr (std::is_same_v<Job, ScatterJob>) {
      with_type_of<row_kinds>(type, [&]<class T>(TypeTag<T>) {
        for (; first < last; ++first) job.template element<T>(first, 0);
      });
    } else {
      simd::run_rows(type, job, first, last, streaming);
    }
  };
  launcher_.share("ostraka::rows", job.count,
                  launcher_.threads_for(2.0 * double(job.count * job.width * type.bytes)), work);
}

template void RowQueue::run(ElementType, const SpreadJob&, bool);
template void RowQueue::run(ElementType, const SumJob&, bool);
template void RowQueue::run(ElementType, const ScatterJob&, bool);

void RowQueue::flush() {
  if (std::exchange(running_, false)) fence(launcher_.device());
}

}  // namespace ostraka::detail

// What turns keys into tables of rows: prefix sums and a stable sort, on a device or on the calling
// thread. The number of launches does not depend on that of the items.
#pragma once

#include <ostraka/sharding/detail/arithmetic.hpp>

#include "kernels/launch/launcher.hpp"
#include "kernels/launch/teams.hpp"
#include "kernels/memory/scratch_buffer.hpp"

namespace ostraka::detail {

/// Two counts below 2^32, which one prefix sum adds up at once.
struct CountPair {
  static KOKKOS_FUNCTION std::uint64_t of(std::uint64_t first, std::uint64_t second) {
    return first << 32U | second;
  }
  static KOKKOS_FUNCTION std::int32_t first(std::uint64_t both) {
    return std::int32_t(both >> 32U);
  }
  static KOKKOS_FUNCTION std::int32_t second(std::uint64_t both) { return std::int32_t(both); }
};

/// Each team has a run of the items. The first launch leaves the runs' totals for the second.
template <class Body, bool Writes>
struct ScanKernel {
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const std::int64_t first = team.league_rank() * run;
    const auto items =
        Kokkos::TeamThreadRange(team, int(count - first < run ? count - first : run));
    std::uint64_t total = 0;
    if constexpr (Writes) {
      for (int earlier = 0; earlier < team.league_rank(); ++earlier) total += totals[earlier];
      Kokkos::parallel_scan(items, [&](int i, std::uint64_t& sum, bool is_final) {
        const std::uint64_t amount = body.amount(first + i);
        if (is_final) body.write(first + i, total + sum, amount);
        sum += amount;
      });
    } else {
      Kokkos::parallel_reduce(
          items, [&](int i, std::uint64_t& sum) { sum += body.amount(first + i); }, total);
      if (team.team_rank() == 0) totals[team.league_rank()] = total;
    }
  }

  Body body;
  std::int64_t count, run;
  std::uint64_t* totals;
};

/// Holds their scratch, so its calls must be on one instance, or wait for each other.
class Numbering {
 public:
  explicit Numbering(bool on_device);

  /// So that calls on up to so many items allocate nothing.
  void reserve(std::int64_t count);

  /// Calls `body.write(i, sum of the amounts before it, its own)` for each i below `count`, where
  /// `body.amount(i)` is a `uint64_t` that no other item's `write` changes.
  template <class Body>
  void scan(const Launcher& launcher, std::int64_t count, const Body& body) {
    if (!launcher.on_device()) return scan_on_host(count, body);
    if (count == 0) return;
    const std::int64_t run = ceil_div(count, most_runs * device_team_size) * device_team_size;
    const Teams teams = make_teams(launcher.device(), ceil_div(count, run), team_size);
    auto* const totals = totals_.reserve<std::uint64_t>(most_runs);
    launch_kernel("ostraka::scan", teams, ScanKernel<Body, false>{body, count, run, totals});
    launch_kernel("ostraka::scan", teams, ScanKernel<Body, true>{body, count, run, totals});
  }

  /// Lists the numbers below `count` by their keys, which are below `limit`, and equal ones in
  /// order. The host is quicker if most have the `usual` key.
  void sort(const Launcher& launcher, const std::int32_t* keys, std::int64_t count,
            std::int32_t limit, std::int32_t* order, std::int32_t usual = -1);

 private:
  static constexpr std::int64_t most_runs = 128;

  template <class Body>
  static void scan_on_host(std::int64_t count, const Body body) {
    std::uint64_t sum = 0;
    for (std::int64_t i = 0; i < count; ++i) {
      const std::uint64_t amount = body.amount(i);
      body.write(i, sum, amount);
      sum += amount;
    }
  }

  /// Sorts the numbers in `from`, or all below `count` if it is null. `spare` is not `from`.
  void sort_by_digits(const Launcher& launcher, const std::int32_t* keys, const std::int32_t* from,
                      std::int64_t count, std::int32_t limit, std::int32_t* order,
                      std::int32_t* spare);
  std::int64_t blocks_for(std::int64_t count) const;

  bool on_device_;
  ScratchBuffer totals_, counts_, spare_;
};

}  // namespace ostraka::detail

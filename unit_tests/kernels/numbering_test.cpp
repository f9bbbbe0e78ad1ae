#include "kernels/rows/numbering.hpp"

#include <algorithm>
#include <numeric>
#include <random>

#include "support/test.hpp"

namespace ostraka::test {
namespace {

void check_sorts(bool on_device, unsigned usual_in_1000) {
  const Kokkos::DefaultExecutionSpace exec;
  const detail::Launcher launcher(exec, on_device);
  detail::Numbering numbering(on_device);
  std::mt19937_64 random(3);
  // Keys of one, two and three digits, and counts past a block, a team and a run.
  for (const std::int32_t limit : {1, 2, 64, 65, 5000, 1 << 23}) {
    for (const std::int64_t count : {0, 1, 65, 1000, 70001}) {
      const Kokkos::View<std::int32_t*, detail::PinnedSpace> keys("keys", count),
          order("order", count);
      const auto usual = std::int32_t(random() % limit);
      std::generate_n(keys.data(), count, [&] {
        return random() % 1000 < usual_in_1000 ? usual : std::int32_t(random() % limit);
      });
      numbering.sort(launcher, keys.data(), count, limit, order.data(), usual);
      std::vector<std::int32_t> expected(count);
      std::iota(expected.begin(), expected.end(), 0);
      std::ranges::sort(expected, {}, [&](std::int32_t i) { return std::pair(keys(i), i); });
      exec.fence();
      INFO(count << " keys below " << limit);
      CHECK(std::equal(expected.begin(), expected.end(), order.data()));
    }
  }
}

}  // namespace

TEST_CASE("the host sorts by keys, and keeps equal ones in order", "[host]") {
  check_sorts(false, GENERATE(0, 900, 999, 1000));
}

TEST_CASE("a device sorts by keys, and keeps equal ones in order", "[device]") {
  check_sorts(true, 0);
}

}  // namespace ostraka::test

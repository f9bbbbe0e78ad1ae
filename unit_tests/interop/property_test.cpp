// OSTRAKA_TEST_ROUNDS gives more cases.
#include <support/test.hpp>
#include <view/paths.hpp>

#include "random_cases.hpp"

#ifdef HAVE_NCCL_DOUBLE
#include "with_nccl_double.hpp"
#endif

using namespace ostraka;
using namespace ostraka::test;

namespace {

void check_on(const std::map<std::string, Settings>& all_paths, Synchronize synchronize) {
  const char* asked = std::getenv("OSTRAKA_TEST_ROUNDS");
  const int rounds = asked == nullptr ? 6 : std::stoi(asked);
  int seed = 0;
  std::vector<double> last_bits;
  for (const auto& [path, settings] : all_paths) {
    const WithSettings with(settings);
    // Each path first repeats the last halo of the one before, and must give the same bits.
    INFO(path);
    if (seed > 0) CHECK(check_random_halo(seed, synchronize) == last_bits);
    for (int round = 0; round < rounds; ++round) {
      ++seed;
      INFO("seed " << seed);
      last_bits = check_random_halo(seed, synchronize);
      check_random_boxes(seed, synchronize);
      check_random_partitions(seed, synchronize);
    }
  }
}

}  // namespace

TEST_CASE("random halos and boxes equal the serial reference on every path", "[property]") {
  check_on(paths(), detail::fence_everything);
}

#ifdef HAVE_NCCL_DOUBLE
TEST_CASE("random halos and boxes over NCCL equal the serial reference", "[.nccl]") {
  const WithNcclDouble nccl;
  constexpr auto both = DevicePath::both;
  check_on({{"1: default", {.force_device_path = both}},
            {"2: on the host", {}},
            {"3: small messages", {.message_bytes = 300, .force_device_path = both}},
            {"4: little workspace", {.workspace_bytes = 16384, .force_device_path = both}}},
           synchronize);
  CHECK(nccl_double::Device::instance().misuse.empty());
  CHECK(sum_over_world(nccl_double::Device::instance().counts.messages) > 0);
}
#endif

#include <algorithm>
#include <cstring>
#include <ostraka/kernels/detail/kokkos_compat.hpp>
#include <ostraka/sharding/error.hpp>
#include <span>
#include <string>
#include <vector>

#include "copy/device/device_batch.hpp"
#include "job_specs.hpp"
#include "reference.hpp"
#include "support/test.hpp"

namespace ostraka::test {
namespace {

using detail::DeviceBatch;
using Exec = Kokkos::DefaultExecutionSpace;

/// A sample with a copy of its memory that kernels can reach.
template <class Space>
class PlacedSample {
 public:
  PlacedSample(Random& random, const JobSpec& spec)
      : sample_(make_sample(random, spec)), placed_("sample", sample_.memory.size()) {
    Kokkos::deep_copy(placed_, view_of(sample_.memory));
  }

  detail::TileJob job() { return sample_.at(reinterpret_cast<std::byte*>(placed_.data())); }

  std::string difference() const {
    Bytes actual(sample_.memory.size());
    Kokkos::deep_copy(view_of(actual), placed_);
    return first_difference(sample_, actual.data());
  }

 private:
  static Kokkos::View<char*, Kokkos::HostSpace> view_of(Bytes& bytes) {
    return Kokkos::View<char*, Kokkos::HostSpace>(reinterpret_cast<char*>(bytes.data()),
                                                  bytes.size());
  }

  SampleJob sample_;
  Kokkos::View<char*, Space> placed_;
};

/// Runs the specs a few to a launch, with several launches in flight.
template <class Space = detail::DeviceSpace>
void check_in_batches(Random& random, std::vector<JobSpec> specs,
                      DeviceBatch batch = DeviceBatch()) {
  const Exec exec;
  std::shuffle(specs.begin(), specs.end(), random);
  while (!specs.empty()) {
    std::vector<PlacedSample<Space>> samples;
    for (; samples.size() < 20 && !specs.empty(); specs.pop_back()) {
      samples.emplace_back(random, specs.back());
    }
    for (auto& sample : samples) {
      batch.add(exec, sample.job());
      REQUIRE_FALSE(batch.empty());
      if (one_in(random, 6)) batch.launch(exec);
    }
    batch.launch(exec);
    REQUIRE(batch.empty());
    detail::fence(exec);
    for (const auto& sample : samples) REQUIRE(sample.difference() == "");
  }
}

/// What Kokkos Tools hears of while this lives.
struct ToolEvents {
  static inline std::vector<std::string> kernels;
  static inline int allocations = 0;
  static inline int fences = 0;

  ToolEvents() {
    namespace tools = Kokkos::Tools::Experimental;
    kernels.clear();
    allocations = fences = 0;
    tools::set_begin_parallel_for_callback(
        [](const char* label, std::uint32_t, std::uint64_t*) { kernels.emplace_back(label); });
    tools::set_allocate_data_callback([](Kokkos_Profiling_SpaceHandle, const char*, const void*,
                                         std::uint64_t) { ++allocations; });
    tools::set_begin_fence_callback([](const char* label, std::uint32_t, std::uint64_t*) {
      // Kokkos adds fences of its own whenever a tool listens.
      if (std::strncmp(label, "ostraka::", 9) == 0) ++fences;
    });
  }

  ~ToolEvents() {
    namespace tools = Kokkos::Tools::Experimental;
    tools::set_begin_parallel_for_callback(nullptr);
    tools::set_allocate_data_callback(nullptr);
    tools::set_begin_fence_callback(nullptr);
  }
};

}  // namespace

TEST_CASE("device copies match the reference", "[device]") {
  Random random(5);
  check_in_batches(random, copy_specs());
}

TEST_CASE("device conversions match the reference", "[device]") {
  Random random(6);
  check_in_batches(random, conversion_specs());
}

TEST_CASE("device reductions and identities match the reference", "[device]") {
  Random random(7);
  check_in_batches(random, reduction_specs(random));
}

TEST_CASE("device kernels work on pinned memory", "[device]") {
  Random random(8);
  check_in_batches<detail::PinnedSpace>(random, conversion_specs());
}

TEST_CASE("jobs that outgrow the tables are split", "[device]") {
  Random random(9);
  std::vector<JobSpec> specs = reduction_specs(random);
  std::erase_if(specs, [](const JobSpec& spec) { return spec.terms > 10; });
  const ElementType real = element_type_of<double>;
  specs.insert(specs.end(), 20, {real, real, 1, {}, 3000});
  specs.insert(specs.end(), 10, {real, real, 80, {}, 50});
  check_in_batches(random, specs, DeviceBatch(2048, 300));

  PlacedSample<detail::DeviceSpace> too_many_terms(random, {real, real, 300, {}, 2});
  CHECK_THROWS_AS(DeviceBatch(2048, 300).add(Exec(), too_many_terms.job()), Error);
}

TEST_CASE("a batch is one labelled kernel, with no allocation or fence", "[device]") {
  Random random(10);
  const ElementType real = element_type_of<double>;
  std::vector<PlacedSample<detail::DeviceSpace>> samples;
  for (int k = 0; k < 30; ++k) samples.emplace_back(random, JobSpec{real, real, k % 3, {}, 1000});
  const Exec exec;
  DeviceBatch batch;
  {
    const ToolEvents events;
    for (auto& sample : samples) batch.add(exec, sample.job());
    batch.launch(exec);
    batch.launch(exec);
  }
  CHECK(ToolEvents::kernels == std::vector<std::string>{"ostraka::tiles"});
  CHECK(ToolEvents::allocations == 0);
  CHECK(ToolEvents::fences == 0);
  for (const auto& sample : samples) REQUIRE(sample.difference() == "");
}

}  // namespace ostraka::test

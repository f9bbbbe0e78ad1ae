// What Kokkos Tools, and the heap, see of a move.
#include <climits>
#include <set>
#include <support/counted_heap.hpp>

#include "typed_helpers.hpp"

using namespace ostraka;
using namespace ostraka::test;

namespace {

struct Seen {
  int allocations = 0;
  int heap_allocations = 0;
  int global_fences = 0;
  int fences = 0;
  std::set<std::string> kernels;
  std::set<std::string> regions;
};

Seen* seen = nullptr;

void see_kernel(const char* name, std::uint32_t /*device*/, std::uint64_t* /*id*/) {
  seen->kernels.insert(name);
}

template <class Call>
Seen watch(const Call& call) {
  namespace tools = Kokkos::Tools::Experimental;
  Seen result;
  seen = &result;
  // A probe from a stall in an earlier case may be answered during one call, and that allocates.
  result.heap_allocations = INT_MAX;
  for (int attempt = 0; attempt < 3; ++attempt) {
    heap_allocations = 0;
    call();
    result.heap_allocations = std::min(result.heap_allocations, heap_allocations);
  }
  tools::set_allocate_data_callback([](Kokkos_Profiling_SpaceHandle, const char*, const void*,
                                       std::uint64_t) { ++seen->allocations; });
  tools::set_begin_parallel_for_callback(see_kernel);
  tools::set_push_region_callback([](const char* name) { seen->regions.insert(name); });
#if KOKKOS_VERSION >= 30700
  tools::set_begin_fence_callback([](const char* name, std::uint32_t device, std::uint64_t*) {
    if (!std::string_view(name).starts_with("ostraka::")) return;
    const auto instance = tools::identifier_from_devid(device).instance_id;
    const auto global = tools::int_for_synchronization_reason(
        tools::SpecialSynchronizationCases::GlobalDeviceSynchronization);
    ++(instance == global ? seen->global_fences : seen->fences);
  });
#endif
  call();
  tools::set_callbacks(tools::EventSet{});
  seen = nullptr;
  return result;
}

}  // namespace

TEST_CASE("a persistent plan allocates nothing, makes no global fence, and labels its kernels") {
  const auto device_path = GENERATE(DevicePath::none, DevicePath::both);
  const auto shared_memory = GENERATE(SharedMemory::automatic, SharedMemory::off);
  const auto strategy = GENERATE(Strategy::direct, Strategy::staged);
  const char* from = GENERATE("S(0),S(1)", "P,S(0)");
  const WithSettings settings(
      {.shared_memory = shared_memory, .probe_seconds = never, .force_device_path = device_path});
  const Mesh mesh(MPI_COMM_WORLD, "2x2");
  const ShardedView<double**> u("u", mesh, {900, 700}, from);
  const ShardedView<float**, Kokkos::LayoutLeft> v("v", mesh, {900, 700}, "R,R");
  const Kokkos::DefaultExecutionSpace exec;
  const Redistribution move(u, v, {strategy});
  move(u, v);  // Maps the pieces that peers lend.

  const Seen result = watch([&] {
    move(exec, u, v);
    move.start(exec, u, v).wait(exec);
  });
  CHECK(result.allocations == 0);
  CHECK(result.global_fences == 0);
  CHECK(result.regions.contains("ostraka::redistribute"));
  for (const std::string& kernel : result.kernels) CHECK(kernel.starts_with("ostraka::"));
  if (device_path == DevicePath::both || detail::has_device) {
    CHECK(!result.kernels.empty());
  } else if (exec.concurrency() == 1) {
    // Kokkos makes a std::string of a label whenever it launches a kernel.
    CHECK(result.heap_allocations == 0);
  }
}

TEST_CASE("the tools see what a call without a plan or an instance does") {
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const ShardedView<double**> u("u", mesh, {8, 8}, "S(0)");
  const Seen result = watch([&] { redistribute(u, "S(1)"); });
  CHECK(result.allocations == 1);
  if (!detail::has_device) CHECK(result.heap_allocations > 0);
  if (KOKKOS_VERSION >= 30700) CHECK(result.global_fences > 0);
}

TEST_CASE("a move on an instance sees the kernel that is still running there") {
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const Kokkos::DefaultExecutionSpace exec;
  const ShardedView<double**> u("u", mesh, {1000, 1000}, "S(0)");
  const HostMatrix<double> v("v", mesh, {1000, 1000}, "S(1)");
  const Redistribution move(u, v);
  double scale = 0;
  const Seen result = watch([&] {
    fill(exec, terms(u), Numbering{1000, ++scale});
    move(exec, u, v);
  });
  CHECK(is_numbered(v, scale));
  CHECK(result.global_fences == 0);
  CHECK(result.kernels.contains("ostraka::fill"));
}

// What Kokkos Tools, and the heap, see of an einsum.
#include <support/counted_heap.hpp>
#include <support/test.hpp>

#include "product.hpp"

using namespace ostraka;
using namespace ostraka::test;

namespace {

struct Usage {
  int heap_allocations = 0;
  int global_fences = 0;
  std::uint64_t kokkos_bytes = 0;  ///< Without the workspace.
};

Usage usage;

template <class Call>
Usage usage_of(const Call& call) {
  namespace tools = Kokkos::Tools::Experimental;
  tools::set_allocate_data_callback(
      [](Kokkos_Profiling_SpaceHandle, const char* label, const void*, std::uint64_t bytes) {
        if (std::string_view(label) != "ostraka::workspace") usage.kokkos_bytes += bytes;
      });
#if KOKKOS_VERSION >= 30700
  tools::set_begin_fence_callback([](const char* name, std::uint32_t device, std::uint64_t*) {
    const auto global = tools::int_for_synchronization_reason(
        tools::SpecialSynchronizationCases::GlobalDeviceSynchronization);
    if (!std::string_view(name).starts_with("ostraka::")) return;
    if (tools::identifier_from_devid(device).instance_id == global) ++usage.global_fences;
  });
#endif
  usage = {};
  heap_allocations = 0;
  call();
  usage.heap_allocations = heap_allocations;
  tools::set_callbacks(tools::EventSet{});
  return usage;
}

/// Kokkos itself allocates strings for a tool, and for the label of each kernel that it launches.
template <class Call>
int heap_allocations_of(const Call& call) {
  heap_allocations = 0;
  call();
  return detail::has_device || Kokkos::DefaultExecutionSpace().concurrency() > 1 ? 0
                                                                                 : heap_allocations;
}

Einsum outlives_kokkos;

}  // namespace

TEST_CASE("a persistent einsum allocates nothing, holds no Views and may outlive Kokkos") {
  const WithSettings settings({.workspace_bytes = 16 << 10, .probe_seconds = never});
  const Mesh mesh(MPI_COMM_WORLD, "2x2");
  const Kokkos::DefaultExecutionSpace exec;
  const ShardedView<double**> a = spread(numbered({40, 40}, 0), mesh, "S(0),S(1)");
  const auto c = spread(numbered({40, 40}, 1), mesh, "R,S(0)");
  const int owners = a.local().use_count();
  outlives_kokkos = Einsum("ij,jk,kl->il", a, a, a, into(c));
  const auto run = [&] {
    outlives_kokkos(exec, a, a, a, into(c));
    outlives_kokkos(exec, a, a, a, into(c, 2, 3));
  };
  CHECK(heap_allocations_of(run) == 0);
  const Usage seen = usage_of(run);
  CHECK(seen.kokkos_bytes == 0);
  CHECK(seen.global_fences == 0);
  CHECK(a.local().use_count() == owners);
  CHECK_THAT(outlives_kokkos.explain(), ContainsSubstring("panels: "));
}

TEST_CASE("a one-shot einsum plans once") {
  const WithSettings settings({.probe_seconds = never});
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const Product product(mesh, "S(0)", "S(0)", 11, 12, 13);
  const auto c = product.output("S(0)");
  const auto run = [&] { einsum(Product::text, product.a, product.b, into(c)); };
  CHECK((usage_of(run).heap_allocations > 0 || detail::has_device));
  CHECK(heap_allocations_of(run) == 0);
}

TEST_CASE("a memory limit is kept, or refused before anything is allocated") {
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const std::vector<Dense> values{numbered({64, 3}, 0), numbered({3, 96}, 1), numbered({96, 2}, 2)};
  const std::vector operands{spread(values[0], mesh, "S(0)"), spread(values[1], mesh, "R"),
                             spread(values[2], mesh, "S(0)")};
  const Dense expected = reference_einsum("ij,jk,kl->il", values);
  const auto c = spread(numbered(expected.shape, 3), mesh, "S(0)");
  const auto run = [&](std::optional<std::int64_t> limit) {
    einsum("ij,jk,kl->il", operands, into(c), EinsumOptions{{{0, 1}, {0, 1}}, limit});
  };
  constexpr std::int64_t limit = 2048;
  constexpr std::int64_t kokkos_header = 256;
  CHECK(usage_of([&] { run(limit); }).kokkos_bytes <= limit + kokkos_header);
  CHECK(relative_error(collect(c), expected) == 0);
  CHECK(usage_of([&] { run({}); }).kokkos_bytes >= 16 * 96 * 8);

  std::string refusal;
  CHECK(usage_of([&] { refusal = thrown<ShardingError>([&] { run(16); }); }).kokkos_bytes == 0);
  CHECK_THAT(refusal, ContainsSubstring("memory_limit of 16 bytes"));
}

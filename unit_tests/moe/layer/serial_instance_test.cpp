// In a build with threads, a Serial instance keeps a call on the calling thread.
#include <ostraka/ostraka.hpp>
#include <support/test.hpp>

#if defined(KOKKOS_ENABLE_SERIAL) && defined(KOKKOS_ENABLE_OPENMP)

namespace {

/// Work on one thread launches no Kokkos kernel.
template <class Call>
int launches_during(const Call& call) {
  static int launches = 0;
  launches = 0;
  namespace tools = Kokkos::Tools::Experimental;
  tools::set_begin_parallel_for_callback(
      [](const char*, std::uint32_t, std::uint64_t*) { ++launches; });
  call();
  tools::set_callbacks(tools::EventSet{});
  return launches;
}

}  // namespace

TEST_CASE("programs and layers stay on the one thread of a Serial instance") {
  using namespace ostraka;
  if (Kokkos::OpenMP().concurrency() == 1) return;
  const Mesh mesh(MPI_COMM_WORLD, "ep=-1");
  const ShardedView<float**, Kokkos::HostSpace> x("x", mesh, {8192, 128}, "S(0)");
  const ShardedView<float**, Kokkos::HostSpace> y("y", mesh, {8192, 128}, "S(0)");
  fill_normal(x, 1);
  Graph graph;
  graph.output("y", exp(graph.input<float>("x", {8192, 128})));
  const Program program = compile(graph, mesh, {{"x", x}, {"y", y}});
  const ExpertLayer layer;
  const ExpertParameters parameters =
      layer.make_parameters(mesh, 4, 128, 16, element_type_of<float>, Space::host);
  fill_normal(parameters.gate, 2);
  const auto step = [&](const auto& exec) {
    layer.forward(exec, parameters, x, y);
    layer.backward(exec, y, {}, y);
  };
  CHECK(launches_during([&] { program(Kokkos::OpenMP()); }) > 0);
  CHECK(launches_during([&] { step(Kokkos::OpenMP()); }) > 0);
  CHECK(launches_during([&] { program(Kokkos::Serial()); }) == 0);
  CHECK(launches_during([&] { step(Kokkos::Serial()); }) == 0);
}

#endif

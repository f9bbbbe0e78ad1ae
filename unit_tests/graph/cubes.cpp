#include "helpers.hpp"

namespace ostraka::test {

void scale_by_cubes(const Kokkos::DefaultExecutionSpace& exec, const Fields& inputs,
                    const AnyShardedView& result) {
  const auto x = inputs[0].local<const double**, Kokkos::LayoutStride>();
  const auto s = inputs[1].local<const double*, Kokkos::LayoutStride>();
  const auto y = result.local<double**, Kokkos::LayoutStride>();
  Kokkos::parallel_for(
      "cubes", Kokkos::RangePolicy<>(exec, 0, x.extent(0)), KOKKOS_LAMBDA(std::int64_t b) {
        for (std::size_t i = 0; i < x.extent(1); ++i) y(b, i) = x(b, i) * s(i) * s(i) * s(i);
      });
}

CustomOperation::Definition cubes_definition() {
  return {.name = "cubes",
          .dims = "bi,i->bi",
          .kernel = scale_by_cubes,
          .gradient = [](const std::vector<Value>& in, const Value&, const Value& g, int input) {
            const Value square = in[1] * in[1];
            return input == 0 ? g * square * in[1] : 3 * square * sum(g * in[0], 0);
          }};
}

}  // namespace ostraka::test

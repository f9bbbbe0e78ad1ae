// Slips in the kernels of a user's own operations.
#include <support/test.hpp>

#include "reference.hpp"

namespace ostraka::test {
namespace {

using Device = Kokkos::DefaultExecutionSpace;

/// Sums in `float`, and adds that to whatever the result holds.
template <class T>
void add_total(const Device& exec, const Fields& inputs, const AnyShardedView& result) {
  const auto x = inputs[0].local<const T*, Kokkos::LayoutStride>();
  for_each(
      exec, ShardedView<T>(result), KOKKOS_LAMBDA(T & total) {
        float sum = total;
        for (std::size_t i = 0; i < x.extent(0); ++i) sum += x(i);
        total = sum;
      });
}

/// It takes 0 for the largest of no elements.
void find_largest(const Device& exec, const Fields& inputs, const AnyShardedView& result) {
  const auto x = inputs[0].local<const double*, Kokkos::LayoutStride>();
  fill(
      exec, ShardedView<double>(result), KOKKOS_LAMBDA() {
        double largest = 0;
        for (std::size_t i = 0; i < x.extent(0); ++i) {
          if (i == 0 || x(i) > largest) largest = x(i);
        }
        return largest;
      });
}

}  // namespace

TEST_CASE("a custom kernel starts from the identity, and is spared empty inputs") {
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const CustomOperation total(
      {.name = "total", .dims = "i->", .reduction = ReduceOp::sum, .kernel = add_total<float>});
  const ShardedView<float> output("output", mesh, {}, "P");
  fill(terms(output), 100);
  total({row_of({1, 2, 3}, mesh, "S(0)", element_type_of<float>)}, into(output));
  CHECK(output.item() == 6);

  const CustomOperation largest(
      {.name = "largest", .dims = "i->", .reduction = ReduceOp::max, .kernel = find_largest});
  CHECK(largest(row_of({-4, -2, -3}, mesh, "S(0)")).item() == -2);
}

TEST_CASE("a custom sum of 16-bit floats sees all of its elements") {
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const CustomOperation total(
      {.name = "total", .dims = "i->", .reduction = ReduceOp::sum, .kernel = add_total<float16>});
  CHECK(total(cast<float16>(row_of({4e4, 4e4, -4e4, -4e4, 5}, mesh, "S(0)"))).item() == 5);
}

}  // namespace ostraka::test

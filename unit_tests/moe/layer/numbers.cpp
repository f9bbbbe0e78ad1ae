#include "numbers.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <ostraka/view/redistribute.hpp>
#include <support/world.hpp>

namespace ostraka::test {
namespace {

AnyShardedView copies_on_host(const Mesh& mesh, const Shape& shape) {
  return {"copies",
          mesh,
          shape,
          std::vector<Placement>(mesh.shape().axes()),
          element_type_of<double>,
          {Space::host, Order::right(int(shape.values().size()))}};
}

}  // namespace

Numbers::Numbers(const Shape& extents, std::vector<double> given)
    : shape(extents.values()), values(std::move(given)) {
  values.resize(std::reduce(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies()));
}

Numbers random_numbers(RandomShardings& random, const Shape& shape, int steps) {
  Numbers numbers(shape);
  for (double& value : numbers.values) value = double(random.between(-steps, steps)) / steps;
  return numbers;
}

double inner_product(const Numbers& a, const Numbers& b) {
  return std::inner_product(a.values.begin(), a.values.end(), b.values.begin(), 0.0);
}

double largest_difference(const Numbers& a, const Numbers& b) {
  constexpr double infinite = std::numeric_limits<double>::infinity();
  if (a.shape != b.shape) return infinite;
  double largest = 0;
  for (std::size_t i = 0; i < a.values.size(); ++i) {
    const double difference = std::abs(a.values[i] - b.values[i]);
    largest = std::isnan(difference) ? infinite : std::max(largest, difference);
  }
  return largest;
}

AnyShardedView spread(const Numbers& numbers, const Mesh& mesh, const PlacementSpec& placements,
                      ElementType type) {
  const AnyShardedView copies = copies_on_host(mesh, numbers.shape);
  if (mesh.contains_me()) std::ranges::copy(numbers.values, static_cast<double*>(copies.data()));
  const Order order =
      world_rank() % 2 == 0 ? Order::right(copies.dims()) : Order::left(copies.dims());
  AnyShardedView view("numbers", mesh, numbers.shape, placements, type, {.order = order});
  redistribute(copies, view);
  return view;
}

AnyShardedView unwritten(const Shape& shape, const Mesh& mesh, const PlacementSpec& placements,
                         ElementType type) {
  Numbers numbers(shape);
  std::ranges::fill(numbers.values, std::numeric_limits<double>::quiet_NaN());
  return spread(numbers, mesh, placements, type);
}

Numbers whole(const AnyShardedView& view) {
  Numbers numbers(view.sharding().global_shape());
  const AnyShardedView copies = copies_on_host(view.mesh(), numbers.shape);
  redistribute(view, copies);
  if (view.mesh().contains_me()) {
    std::copy_n(static_cast<double*>(copies.data()), numbers.values.size(), numbers.values.begin());
  }
  return numbers;
}

Mesh random_expert_mesh(RandomShardings& random) {
  const char* names[] = {"dp", "ep", "tp"};
  const MeshShape sizes = random.mesh(world_size());
  std::vector<MeshAxis> axes;
  for (const int name : random.rank_list(sizes.axes(), 3)) {
    axes.emplace_back(names[name], sizes.size(int(axes.size())));
  }
  return {MPI_COMM_WORLD, axes};
}

}  // namespace ostraka::test

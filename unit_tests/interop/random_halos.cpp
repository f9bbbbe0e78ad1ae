#include <cmath>
#include <support/test.hpp>

#include "random_cases.hpp"

namespace ostraka::test {
namespace {

/// A cell of a ghosted View.
struct Cell {
  std::int64_t element = -1;  ///< The row-major global number for which it stands, if any.
  bool is_ghost = false;
};

struct HaloCase {
  explicit HaloCase(RandomShardings& random) : mesh(random_mesh(random)) {
    const Indices shape = random_shape(random);
    const auto scatters = [](const Placement& p) {
      return p.kind() == Placement::Kind::strided || p.kind() == Placement::Kind::block_cyclic;
    };
    do {
      sharding = random.one_in(5) ? random.sharding(mesh.shape(), shape, ReduceOp::sum)
                                  : random.sharding(mesh.shape(), shape);
    } while (std::any_of(sharding.placements().begin(), sharding.placements().end(), scatters));
    halo = {.widths = {}, .periodic = {}, .corners = random.one_in(2)};
    for (std::size_t d = 0; d < shape.size(); ++d) {
      const int widest = random.one_in(5) ? 9 : 2;
      const int below = random.between(0, widest);
      halo.widths.emplace_back(below, random.between(0, widest));
      halo.periodic.push_back(!random.one_in(3));
    }
  }

  Indices extents(int position) const {
    Indices sizes(sharding.dims());
    for (int d = 0; d < sharding.dims() && position >= 0; ++d) {
      sizes[d] = halo.widths[d].below + std::ssize(reference_indices(sharding, position, d)) +
                 halo.widths[d].above;
    }
    return sizes;
  }

  std::vector<Cell> cells(int position) const {
    const std::vector<Indices> indices = all_indices(extents(position));
    std::vector<Cell> result(indices.size());
    if (position < 0 || reference_elements(sharding, position).empty()) return result;
    std::vector<Indices> own;
    for (int d = 0; d < sharding.dims(); ++d)
      own.push_back(reference_indices(sharding, position, d));
    for (std::size_t cell = 0; cell < indices.size(); ++cell) {
      std::int64_t element = 0;
      int outside = 0;
      bool exists = true;
      for (int d = 0; d < sharding.dims(); ++d) {
        const std::int64_t n = sharding.global_shape()[d];
        const std::int64_t i = own[d].front() - halo.widths[d].below + indices[cell][d];
        outside += i < own[d].front() || i > own[d].back() ? 1 : 0;
        exists = exists && (halo.periodic[d] || (i >= 0 && i < n));
        element = element * n + (i % n + n) % n;
      }
      if (exists && (outside < 2 || halo.corners)) result[cell] = {element, outside > 0};
    }
    return result;
  }

  /// The positions with this rank's coordinates on the axes that cut nothing.
  std::vector<int> partners() const {
    std::vector<int> positions;
    for (int position = 0; position < mesh.size() && mesh.contains_me(); ++position) {
      bool same = true;
      for (int axis = 0; axis < mesh.shape().axes(); ++axis) {
        same = same && (sharding.placements()[axis].is_cut() ||
                        mesh.shape().coordinate(position, axis) == mesh.coordinate(axis));
      }
      if (same) positions.push_back(position);
    }
    return positions;
  }

  static double first_value(int position, std::size_t cell, int field) {
    return inexact(static_cast<std::int64_t>(cell), position + 1 + 10 * field);
  }

  /// This rank's View after an exchange, or after its adjoint, of the first values.
  std::vector<double> expected(int field, bool adjoint) const {
    std::vector<double> tensor(sharding.elements());
    for (const int position : partners()) {
      const std::vector<Cell> all = cells(position);
      for (std::size_t c = 0; c < all.size(); ++c) {
        if (all[c].element < 0 || (all[c].is_ghost && !adjoint)) continue;
        tensor[all[c].element] += first_value(position, c, field);
      }
    }
    std::vector<double> values;
    for (const Cell& cell : cells(mesh.rank())) {
      const bool written = cell.element >= 0 && cell.is_ghost != adjoint;
      values.push_back(written ? tensor[cell.element]
                               : first_value(mesh.rank(), values.size(), field));
    }
    return values;
  }

  Mesh mesh;
  Sharding sharding;
  Halo halo;
};

}  // namespace

std::vector<double> check_random_halo(int seed, Synchronize synchronize) {
  RandomShardings shared(seed);
  RandomShardings own(seed * 64 + world_rank());
  const HaloCase drawn(shared);
  const Indices extents = drawn.extents(drawn.mesh.rank());
  const int count = shared.between(1, 2);
  RandomShardings& forms = shared.one_in(3) ? own : shared;
  std::vector<TestTensor> arrays;
  std::vector<detail::AnyHaloView> fields;
  for (int field = 0; field < count; ++field) {
    arrays.push_back(local_array(extents, random_form(forms, drawn.sharding.dims())));
    fields.push_back(with_view(arrays.back(), [&](const auto& view) -> detail::AnyHaloView {
      return wrap(view, drawn.mesh, drawn.sharding, drawn.sharding.global_shape(), drawn.halo);
    }));
  }

  const HaloExchange exchange(fields[0]);
  INFO(exchange.explain());
  std::vector<double> results;
  for (const bool adjoint : {false, true}) {
    INFO("adjoint: " << adjoint);
    for (int field = 0; field < count; ++field) {
      std::vector<double> values(arrays[field].read().size());
      for (std::size_t c = 0; c < values.size(); ++c) {
        values[c] = HaloCase::first_value(drawn.mesh.rank(), c, field);
      }
      arrays[field].write(values);
    }
    const HaloExchange plan = adjoint ? exchange.adjoint() : exchange;
    own.one_in(2) ? plan(fields) : plan.start(fields).wait();
    synchronize();
    for (int field = 0; field < count; ++field) {
      const std::vector<double> values = arrays[field].read();
      const std::vector<double> right = drawn.expected(field, adjoint);
      const auto close = [&](double a, double b) {
        return std::abs(a - b) <= (adjoint ? 1e-11 * b : 0);
      };
      CHECK(std::equal(values.begin(), values.end(), right.begin(), right.end(), close));
      CHECK(arrays[field].padding_is_intact());
      results.insert(results.end(), values.begin(), values.end());
    }
  }
  return results;
}

}  // namespace ostraka::test

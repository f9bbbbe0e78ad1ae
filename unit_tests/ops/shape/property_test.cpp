#include <support/test.hpp>
#include <support/vectors.hpp>

#include "step.hpp"

using namespace ostraka;
using namespace ostraka::test;

namespace {

Storage random_storage(RandomShardings& random, std::size_t dims) {
  const std::vector<int> order = random.rank_list(static_cast<int>(dims), static_cast<int>(dims));
  Storage storage;
  storage.order = random.one_in(2) ? Order(order) : Order::right(static_cast<int>(dims));
  storage.padding = random.one_in(6) ? 1 : 0;
  storage.node_shared = random.one_in(10);
  return storage;
}

Mesh random_mesh(RandomShardings& random) {
  const int ranks = random.one_in(4) ? random.between(1, world_size()) : world_size();
  const MeshShape grid = random.mesh(ranks);
  return {MPI_COMM_WORLD, grid, random.rank_list(ranks, world_size())};
}

AnyShardedView random_tensor(RandomShardings& random, const Mesh& mesh, const Dense& values) {
  const Sharding sharding = random.one_in(3)
                                ? random.sharding(mesh.shape(), values.shape, random.op())
                                : random.sharding(mesh.shape(), values.shape);
  return spread(values, mesh, sharding, random_storage(random, values.shape.size()));
}

bool is_same_on_members(const Mesh& mesh, std::int64_t value) {
  const std::int64_t total = sum_over_world(mesh.contains_me() ? value : 0);
  return sum_over_world(mesh.contains_me() && total != value * mesh.size()) == 0;
}

std::int64_t form_number(const AnyShardedView& view) {
  const detail::Piece& piece = detail::tensor_of(view).piece;
  std::int64_t number = piece.strided * 2 + piece.read_only;
  for (int level = 0; level < piece.dims; ++level) number = number * 8 + piece.order[level];
  return number;
}

/// A piece that is not strided converts to a Kokkos layout, which would ignore its strides.
bool keeps_its_form(const AnyShardedView& view) {
  const detail::Piece& piece = detail::tensor_of(view).piece;
  return piece.strided || piece.strides == detail::dense_strides(piece.order, piece.extents);
}

/// Writes to `result`, which must reach `input` unless it is refused.
void check_write(const Step& step, const AnyShardedView& input, Dense before,
                 const AnyShardedView& result) {
  const Dense fresh = iota(step.shape, 1000);
  const AnyShardedView source =
      spread(fresh, input.mesh(), std::vector<Placement>(input.mesh().shape().axes()));
  if (detail::tensor_of(result).piece.read_only) {
    REQUIRE_THROWS_AS(redistribute(source, result), ShardingError);
    return;
  }
  const AnyShardedView saved = redistribute(result, result.sharding());
  redistribute(source, result);
  const Indices sources = step.sources(before.shape);
  for (std::size_t i = 0; i < sources.size(); ++i) before.values[sources[i]] = fresh.values[i];
  REQUIRE(holds(input, before));
  redistribute(saved, result);
}

}  // namespace

TEST_CASE("chains of shape operations equal the reference", "[property]") {
  const Mesh world(MPI_COMM_WORLD, "-1");  // It keeps the set-up that all meshes share.
  int aliases = 0;
  for (int seed = 0; seed < 250; ++seed) {
    RandomShardings random(seed);
    const Mesh mesh = random_mesh(random);
    Dense values = iota(random.shape(4, 7));
    AnyShardedView x = random_tensor(random, mesh, values);
    for (int depth = 0; depth < 4 && values.values.size() < 3000; ++depth) {
      const Step step = random_step(random, values.shape);
      INFO("seed " << seed << ": " << x.sharding() << ", " << step.record()->name());
      AnyShardedView y;
      const std::int64_t received =
          received_during(mesh, [&] { thrown<ShardingError>([&] { y = step(x); }); });
      REQUIRE(is_same_on_members(mesh, y.is_allocated()));
      REQUIRE((y.is_allocated() || step.op == "view"));
      if (sum_over_world(!y.is_allocated()) > 0) continue;
      const Dense expected = step.expected(values);
      REQUIRE(holds(y, expected));
      REQUIRE(is_same_on_members(mesh, form_number(y)));
      REQUIRE(keeps_its_form(y));
      if (step.op == "view" || step.op == "permute" || step.op == "transpose") {
        REQUIRE(received == 0);
      }
      const bool aliases_input = step.op == "view" || step.op == "slice" || step.op == "permute" ||
                                 step.op == "transpose" || step.op == "unsqueeze";
      if (aliases_input && !x.sharding().has_partial()) {
        check_write(step, x, values, y);
        ++aliases;
      }

      const AnyShardedView output = random_tensor(random, mesh, iota(step.shape, 7));
      const detail::Into target = into(output);
      detail::run_on({}, &target, step.record(), x);
      REQUIRE(sum_over_world(mesh.contains_me() &&
                             relative_error(collect(output), expected) > 1e-14) == 0);
      x = y;
      values = expected;
    }
  }
  CHECK(aliases > 100);
}

TEST_CASE("concat equals the reference", "[property]") {
  const Mesh world(MPI_COMM_WORLD, "-1");  // It keeps the set-up that all meshes share.
  for (int seed = 0; seed < 200; ++seed) {
    RandomShardings random(seed);
    const Mesh mesh = random_mesh(random);
    Indices shape = random.shape(3, 8);
    if (shape.empty()) continue;
    const int dim = random.between(0, static_cast<int>(shape.size()) - 1);
    const std::int64_t rows = Step::elements_of({shape.begin(), shape.begin() + dim});
    std::vector<AnyShardedView> parts;
    std::vector<Dense> values;
    Dense expected{shape, {}};
    expected.shape[dim] = 0;
    std::string shardings;
    for (int count = random.between(1, 4); count > 0; --count) {
      const bool is_alike = !parts.empty() && random.one_in(2);
      if (!is_alike) shape[dim] = random.between(0, 9);
      expected.shape[dim] += shape[dim];
      const Dense& part = values.emplace_back(iota(shape, 1000 * count));
      parts.push_back(is_alike ? spread(part, mesh, parts.back().sharding())
                               : random_tensor(random, mesh, part));
      shardings += to_string(parts.back().sharding()) + "; ";
    }
    for (std::int64_t row = 0; row < rows; ++row) {
      for (const Dense& part : values) {
        const std::int64_t length = std::ssize(part.values) / rows;
        const auto first = part.values.begin() + row * length;
        expected.values.insert(expected.values.end(), first, first + length);
      }
    }
    INFO("seed " << seed << ": " << shardings << "dim " << dim);
    const AnyShardedView output = random_tensor(random, mesh, iota(expected.shape));
    concat(parts, dim, into(output));
    for (const AnyShardedView& result : {concat(parts, dim), output}) {
      REQUIRE(sum_over_world(mesh.contains_me() &&
                             relative_error(collect(result), expected) > 1e-14) == 0);
    }
  }
}

TEST_CASE("the view vectors hold with real data", "[.conformance]") {
  const Mesh world(MPI_COMM_WORLD, "-1");  // It keeps the set-up that all meshes share.
  for (const auto& vector : read_vectors("views.jsonl")) {
    INFO(vector.dump());
    const MeshShape grid(vector["mesh"].get<std::vector<int>>());
    REQUIRE(grid.size() <= world_size());
    const Mesh mesh = first_ranks(grid);
    const Dense values = iota(vector["shape"].get<Indices>());
    const AnyShardedView x = spread(values, mesh, vector["placements"].get<std::string>(),
                                    {.order = Order::right(static_cast<int>(values.shape.size()))});
    Step step{vector["op"].get<std::string>(), vector["args"].get<Indices>(),
              vector["out_shape"].get<Indices>()};
    const bool stays = !vector["out_placements"].is_null();
    if (!stays && step.op == "view") {
      const bool refuses = thrown<ShardingError>([&] { step(x); }) != "nothing was thrown";
      if (refuses) step.op = "reshape";
    }
    AnyShardedView y;
    const std::int64_t received = received_during(mesh, [&] { y = step(x); });
    REQUIRE(y.sharding().global_shape() == step.shape);
    REQUIRE(holds(y, step.expected(values)));
    if (step.op == "view") REQUIRE(y.data() == x.data());
    if (!stays) continue;
    REQUIRE(received == 0);
    const Sharding theirs(grid, step.shape, vector["out_placements"].get<std::string>());
    REQUIRE(y.sharding().has_partial() == theirs.has_partial());
    if (!mesh.contains_me()) continue;
    CHECK(reference_elements(y.sharding(), mesh.rank()) == reference_elements(theirs, mesh.rank()));
  }
}

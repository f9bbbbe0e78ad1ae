#include <ostraka/sharding/error.hpp>
#include <support/test.hpp>
#include <support/world.hpp>

#include "dispatch_reference.hpp"

using namespace ostraka;
using namespace ostraka::test;

namespace {

constexpr ElementType f32 = element_type_of<float>;
constexpr ElementType i64 = element_type_of<std::int64_t>;

template <class Call>
void check_refused(const std::string& words, const Call& call) {
  CHECK_THAT(thrown<ShardingError>(call), ContainsSubstring(words));
}

/// Each rank sends one token to each of 4 experts.
RoutedBatch route_evenly(const Dispatcher& dispatcher) {
  const Sheet experts(i64, 4, 1), weights(f32, 4, 1);
  return dispatcher.route({experts.set({0, 1, 2, 3}), weights});
}

}  // namespace

TEST_CASE("options that make no sense are refused") {
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const std::pair<const char*, DispatchOptions> cases[] = {
      {"experts is 0", {.width = 1}},
      {"width is 0", {.experts = 1}},
      {"k is -1", {.experts = 1, .width = 1, .k = -1}},
      {"i64", {.experts = 1, .width = 1, .type = i64}},
      {"max_tokens is -1", {.experts = 1, .width = 1, .max_tokens = -1}},
      {"max_tokens is 1073741824", {.experts = 1, .width = 1, .max_tokens = 1 << 30}},
      {"length of expert_ranks is 1", {.experts = 2, .width = 1, .expert_ranks = {0}}},
      {"expert_ranks[1] is 4", {.experts = 2, .width = 1, .expert_ranks = {0, 4}}},
      {"OSTRAKA_WORKSPACE", {.experts = 1, .width = 1 << 24}}};
  for (const auto& bad : cases) check_refused(bad.first, [&] { Dispatcher(mesh, bad.second); });
  CHECK_THROWS_AS(Dispatcher().make_batch(), Error);
  CHECK_THROWS_AS(RoutedBatch().rows(), Error);
  CHECK_THROWS_AS(Dispatcher(mesh, {.experts = 1, .width = 1}).max_rows(), Error);
}

TEST_CASE("one rank's bad routing is thrown on all, and the batch stays as it was") {
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const Dispatcher dispatcher(mesh, {.experts = 4, .width = 1, .max_tokens = 4});
  RoutedBatch batch = route_evenly(dispatcher);
  const Traffic before = mesh.traffic();
  const auto check_fault = [&](const std::string& words, const Sheet& experts, const Sheet& gates) {
    const Routing routing = world_rank() == 2 ? Routing(experts, gates) : Routing();
    CHECK_THAT(thrown<ShardingError>([&] { dispatcher.route(routing, batch); }),
               ContainsSubstring(words) && ContainsSubstring("rank 2"));
  };
  const Sheet experts(i64, 2, 1), weights(f32, 2, 1);
  check_fault("token 1 is expert 4", experts.set({0, 4}), weights);
  check_fault("token 0 is expert -2", experts.set({-2, 0}), weights);
  check_fault("expert 4294967296", experts.set({0, 0x1p32}), weights);
  check_fault("raise max_tokens", {i64, 5, 1}, {f32, 5, 1});
  check_fault("experts is i64 (2, 3)", {i64, 2, 3}, weights);
  check_fault("weights is f32 (3, 1)", experts, {f32, 3, 1});
  check_fault("hold integers", weights, weights);
  check_fault("hold f32", experts, experts);
  CHECK(mesh.traffic() == before);

  const Sheet x(f32, 4, 1), rows(f32, 4, 1);
  dispatcher.dispatch(batch, x.set(Numbers(4, world_rank())), rows);
  CHECK(rows.read() == Numbers{0, 1, 2, 3});
}

TEST_CASE("dispatchers that differ are found out without checking") {
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const Dispatcher dispatcher(mesh, {.experts = world_rank() == 1 ? 5 : 4, .width = 1});
  check_refused("rank 1 differs", [&] { route_evenly(dispatcher); });
}

TEST_CASE("Views that do not fit are refused before anything is sent") {
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const Dispatcher d(mesh, {.experts = 4, .width = 2}), other(mesh, {.experts = 4, .width = 2});
  RoutedBatch batch = route_evenly(d);
  const Traffic before = mesh.traffic();
  const Sheet x(f32, 4, 2), y(f32, 4, 2), few(f32, 3, 2), wide(f32, 4, 3), ints(i64, 4, 2);
  check_refused("dispatch: tokens is f32 (3, 2); it must be (4, 2)",
                [&] { d.dispatch(batch, few, y); });
  check_refused("must be (4 or more, 2)", [&] { d.dispatch(batch, x, few); });
  check_refused("combine: rows is f32 (4, 3)", [&] { d.combine(batch, wide, x); });
  check_refused("hold f32", [&] { d.dispatch_adjoint(batch, y, ints); });
  check_refused("share memory", [&] { d.dispatch(batch, x, x); });
  check_refused("d_weights is f32 (4, 3)", [&] { d.combine_adjoint(batch, x, y, y, wide); });
  const Kokkos::View<float**> memory("memory", 4, 2);
  check_refused("const", [&] { d.combine(batch, y, Kokkos::View<const float**>(memory)); });
  const Kokkos::View<float**, Kokkos::LayoutStride> one_row(memory.data(),
                                                            Kokkos::LayoutStride(4, 0, 2, 1));
  check_refused("stride of 0", [&] { d.dispatch(batch, x, one_row); });
  check_refused("empty", [&] { d.dispatch(RoutedBatch(), x, y); });
  check_refused("another Dispatcher's", [&] { other.dispatch(batch, x, y); });
  check_refused("another Dispatcher's", [&] { other.route(Routing(), batch); });
  CHECK(mesh.traffic() == before);
  CHECK(y.read(0).empty());
}

TEST_CASE("checking throws one rank's wrong View, batch or call on all") {
  const WithSettings settings({.check = true});
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const Dispatcher d(mesh, {.experts = 4, .width = 2});
  const RoutedBatch first = route_evenly(d), second = route_evenly(d);
  const Sheet x(f32, 4, 2), y(f32, 4, 2), few(f32, 3, 2);
  const bool odd = world_rank() == 3;
  check_refused("rank 3", [&] { d.dispatch(first, x, odd ? few : y); });
  check_refused("rank 3", [&] { d.dispatch(odd ? second : first, x, y); });
  check_refused("rank 3", [&] { odd ? d.combine(first, y, x) : d.dispatch(first, x, y); });
  check_refused("rank 3", [&] { odd ? void(route_evenly(d)) : d.dispatch(first, x, y); });
}

TEST_CASE("without checking, ranks that pass different batches fail instead of mixing them") {
  const WithSettings settings(
      {.shared_memory = GENERATE(SharedMemory::off, SharedMemory::automatic)});
  const Mesh pair(MPI_COMM_WORLD, "2", {0, 1});
  const Dispatcher d(pair, {.experts = 4, .width = 2});
  const RoutedBatch first = route_evenly(d), second = route_evenly(d);
  const Sheet x(f32, 4, 2, Strides::right, true), y(f32, 4, 2, Strides::right, true);
  if (pair.contains_me()) {
    CHECK_THAT(thrown<CommError>([&] { d.dispatch(world_rank() == 0 ? first : second, x, y); }),
               ContainsSubstring("another call"));
  }
  MPI_Barrier(MPI_COMM_WORLD);
}

TEST_CASE("a rank that never routes times the others out") {
  const Mesh pair(MPI_COMM_WORLD, "2", {0, 1});
  const Dispatcher d(pair, {.experts = 4, .width = 2});
  // Only rank 0 is impatient, and only once all the set-up is over.
  const WithSettings impatient({.timeout_seconds = world_rank() == 0 ? 1.0 : 600});
  MPI_Barrier(MPI_COMM_WORLD);
  const Mesh again(MPI_COMM_WORLD, "4");
  if (world_rank() == 0) {
    CHECK_THAT(thrown<CommError>([&] { route_evenly(d); }),
               ContainsSubstring("route on mesh") && ContainsSubstring("for rank 1"));
  }
  MPI_Barrier(MPI_COMM_WORLD);
}

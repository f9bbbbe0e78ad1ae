// Typed Views, lifetimes, allocations, and the cases that other implementations got wrong.
#include <limits>
#include <support/counted_heap.hpp>
#include <support/test.hpp>
#include <support/world.hpp>

#include "dispatch_reference.hpp"

using namespace ostraka;
using namespace ostraka::test;

namespace {

template <class T>
Kokkos::View<T**> view_of(std::int64_t rows, std::int64_t columns, const Numbers& numbers) {
  const Kokkos::View<T**> view("view", rows, columns);
  const auto mirror = Kokkos::create_mirror_view(view);
  for (std::int64_t i = 0; i < rows * columns; ++i) {
    mirror(i / columns, i % columns) = static_cast<T>(numbers[i]);
  }
  Kokkos::deep_copy(view, mirror);
  return view;
}

Numbers numbers_of(const Kokkos::View<float**>& view) {
  const auto mirror = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), view);
  Numbers numbers;
  for (std::size_t i = 0; i < view.size(); ++i) {
    numbers.push_back(mirror(i / view.extent(1), i % view.extent(1)));
  }
  return numbers;
}

int kokkos_allocations = 0;
std::set<std::string> labels_seen;

}  // namespace

TEST_CASE("ranks with different token counts, one with none, get what one rank would") {
  const Mesh mesh(MPI_COMM_WORLD, "ep=4");
  const std::int64_t count = std::array{5, 0, 9, 1}[mesh.rank()], width = 6;
  Dice dice(world_rank());
  Numbers choices = dice.numbers(2 * count, 3, 1);
  for (double& expert : choices) expert += 3;
  const auto experts = view_of<int>(count, 2, choices);
  const auto weights = view_of<float>(count, 2, dice.numbers(2 * count, 4, 0.25));
  const auto tokens = view_of<float>(count, width, dice.numbers(count * width, 9, 1));
  const Kokkos::View<float**> result("result", count, width), alone("alone", count, width);
  const Kokkos::DefaultExecutionSpace exec;
  // Expert e adds e to its rows.
  const auto run_expert = [](int expert, const auto& rows) {
    Kokkos::fence();
    const Kokkos::View<float**> copy("copy", rows.extent(0), rows.extent(1));
    Kokkos::deep_copy(copy, rows);
    Numbers numbers = numbers_of(copy);
    for (double& number : numbers) number += expert;
    Kokkos::deep_copy(rows, view_of<float>(rows.extent(0), rows.extent(1), numbers));
  };

  const Dispatcher dispatcher(mesh, "ep", {.experts = 7, .width = width, .k = 2, .max_tokens = 16});
  const Kokkos::View<float**> rows("rows", dispatcher.max_rows(), width);
  RoutedBatch batch = dispatcher.make_batch();

  dispatcher.route(exec, Routing(experts, weights), batch);
  dispatcher.dispatch(exec, batch, tokens, rows);
  for (std::size_t e = 0; e < dispatcher.local_experts().size(); ++e) {
    const std::pair range(batch.offsets()[e], batch.offsets()[e + 1]);
    run_expert(dispatcher.local_experts()[e], Kokkos::subview(rows, range, Kokkos::ALL));
  }
  dispatcher.combine(exec, batch, rows, result);

  const Traffic before = mesh.traffic();
  const Dispatcher one(mesh.slice("ep", mesh.rank()), {.experts = 7, .width = width, .k = 2});
  const RoutedBatch own = one.route({experts, weights});
  const Kokkos::View<float**> own_rows("own rows", own.rows(), width);
  one.dispatch(own, tokens, own_rows);
  for (int e = 0; e < 7; ++e) {
    const std::pair range(own.offsets()[e], own.offsets()[e + 1]);
    run_expert(e, Kokkos::subview(own_rows, range, Kokkos::ALL));
  }
  one.combine(own, own_rows, alone);
  CHECK(mesh.traffic() == before);
  CHECK(numbers_of(result) == numbers_of(alone));
  CHECK((count == 0 || numbers_of(result) != Numbers(count * width)));
}

TEST_CASE("an expert with no token has no rows, and a dropped choice leaves no NaN") {
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const Dispatcher dispatcher(mesh, {.experts = 8, .width = 2, .k = 2});
  const double nan = std::numeric_limits<double>::quiet_NaN();
  const RoutedBatch batch = dispatcher.route(
      {view_of<int>(2, 2, {3, -1, -1, -1}), view_of<float>(2, 2, {0.5, nan, nan, nan})});
  CHECK(std::ranges::equal(batch.offsets(), std::array{0, 0, mesh.rank() == 1 ? 4 : 0}));

  const auto rows = view_of<float>(5, 2, Numbers(10, nan));
  const auto tokens = view_of<float>(2, 2, {1, 2, nan, nan});
  const auto result = view_of<float>(2, 2, Numbers(4, nan));
  dispatcher.dispatch(batch, tokens, rows);
  dispatcher.combine(batch, rows, result);
  CHECK(numbers_of(result) == Numbers{0.5, 1, 0, 0});
  const auto d_weights = view_of<float>(2, 2, Numbers(4, nan));
  dispatcher.combine_adjoint(batch, tokens, rows, rows, d_weights);
  CHECK(numbers_of(d_weights) == Numbers{5, 0, 0, 0});
  dispatcher.dispatch_adjoint(batch, rows, result);
  CHECK(numbers_of(result) == Numbers{0.5, 1, 0, 0});
}

TEST_CASE("16-bit tokens are summed in float") {
  const ElementType type = GENERATE(element_type_of<bfloat16>, element_type_of<float16>);
  const double large = type == element_type_of<bfloat16> ? 256 : 2048;  // Adding 1 is lost.
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const Dispatcher dispatcher(mesh, {.experts = 4, .width = 1, .k = 3, .type = type});
  const Sheet x(type, 1, 1), y(type, 12, 1);
  for (const Numbers& experts : {Numbers{1, 1, 1}, Numbers{0, 1, 2}}) {
    const RoutedBatch batch =
        dispatcher.route({view_of<int>(1, 3, experts), view_of<float>(1, 3, {large, 1, 1})});
    dispatcher.combine(batch, y.set(Numbers(12, 1)), x);
    CHECK(x.read() == Numbers{large + 2});
  }
}

TEST_CASE("partial sums of 16-bit tokens are not rounded to travel") {
  const ElementType type = GENERATE(element_type_of<bfloat16>, element_type_of<float16>);
  const double large = type == element_type_of<bfloat16> ? 256 : 2048;  // Adding 1 is lost.
  const std::int64_t width = GENERATE(1, 75);
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const Dispatcher dispatcher(mesh, {.experts = 4, .width = width, .k = 4, .type = type});
  const RoutedBatch batch = dispatcher.route(
      {view_of<int>(1, 4, {1, 1, 2, 2}), view_of<float>(1, 4, {large, 1, -large, 0.5})});
  const Sheet x(type, 1, width), y(type, 8, width);
  dispatcher.combine(batch, y.set(Numbers(8 * width, 1)), x);
  CHECK(x.read() == Numbers(width, 1.5));
}

TEST_CASE("ranks outside the mesh return at once") {
  const Mesh pair(MPI_COMM_WORLD, "ep=2", {3, 1});
  const Dispatcher dispatcher(pair, "ep", {.experts = 2, .width = 1, .max_tokens = 1});
  const RoutedBatch batch = dispatcher.route({view_of<int>(1, 1, {0}), view_of<float>(1, 1, {1})});
  const auto rows = view_of<float>(2, 1, {-1, -1});
  dispatcher
      .start_dispatch(Kokkos::DefaultExecutionSpace(), batch,
                      view_of<float>(1, 1, {1.0 * world_rank()}), rows)
      .wait();
  CHECK(numbers_of(rows) == (world_rank() == 3 ? Numbers{3, 1} : Numbers{-1, -1}));
  CHECK(batch.tokens() == (pair.contains_me() ? 1 : 0));
  CHECK(dispatcher.max_rows() == (pair.contains_me() ? 2 : 0));
}

TEST_CASE("batches stay apart, and a request outlives its Views, batch and dispatcher") {
  const WithSettings settings({.shared_memory = GENERATE(SharedMemory::cached, SharedMemory::off)});
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const DispatchOptions options{.experts = 8, .width = 200, .k = 2};
  const int me = mesh.rank();
  Dice dice(5);
  const Reference first(options, {300, 0, 7, 200}, dice), second(options, {1, 50, 90, 9}, dice);
  const auto x = first.draw(dice, true), other_x = second.draw(dice, true);
  const Kokkos::View<float**> a("a", first.rows[me].size(), 200), b("b", a.extent(0), 200);
  const Kokkos::View<float**> c("c", second.rows[me].size(), 200);
  const Kokkos::DefaultExecutionSpace exec;
  Request request;
  {
    const Dispatcher dispatcher(mesh, options);
    RoutedBatch reused = dispatcher.route(RoutingSheets(first, me));
    const RoutedBatch kept = dispatcher.route(RoutingSheets(first, me));
    // Dropped, and its batch is routed again while it is under way.
    dispatcher.start_dispatch(exec, reused, view_of<float>(first.tokens[me], 200, x[me]), a);
    dispatcher.route(RoutingSheets(second, me), reused);
    dispatcher.dispatch(reused, view_of<float>(second.tokens[me], 200, other_x[me]), c);
    request =
        dispatcher.start_dispatch(exec, kept, view_of<float>(first.tokens[me], 200, x[me]), b);
  }
  request.wait();
  CHECK(numbers_of(a) == first.spread(me, x, false));
  CHECK(numbers_of(b) == first.spread(me, x, false));
  CHECK(numbers_of(c) == second.spread(me, other_x, false));
}

TEST_CASE("under max_tokens, changing counts allocate nothing, and kernels are labelled") {
  const auto path = GENERATE(DevicePath::none, DevicePath::both);
  const auto shared_memory = GENERATE(SharedMemory::automatic, SharedMemory::off);
  const WithSettings settings(
      {.shared_memory = shared_memory, .probe_seconds = never, .force_device_path = path});
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const DispatchOptions options{.experts = 8, .width = 300, .k = 3, .max_tokens = 200};
  const Dispatcher dispatcher(mesh, options);
  RoutedBatch batch = dispatcher.make_batch();
  const Sheet rows(options.type, dispatcher.max_rows(), 300);
  const Kokkos::DefaultExecutionSpace exec;
  namespace tools = Kokkos::Tools::Experimental;

  Dice dice(3);
  const std::vector full(4, 200);
  for (const Reference& reference :
       {Reference(options, {1, 0, 2, 3}, dice), Reference(options, full, dice),
        Reference(options, full, dice, 100)}) {
    const RoutingSheets sheets(reference, mesh.rank());
    const Routing routing = sheets;
    const Sheet x(options.type, reference.tokens[mesh.rank()], 300);
    const auto step = [&] {
      dispatcher.route(exec, routing, batch);
      dispatcher.start_dispatch(exec, batch, x, rows).wait(exec);
      dispatcher.combine(exec, batch, rows, x);
      dispatcher.combine_adjoint(exec, batch, x, rows, rows, sheets.weights);
      dispatcher.dispatch_adjoint(exec, batch, rows, x);
    };
    // Kokkos takes scratch for its first kernel of teams, and uses the heap for tools and threads.
    const bool kernels = path == DevicePath::both || detail::has_device;
    const bool watch_heap = !kernels && !detail::host_has_threads;
    tools::set_allocate_data_callback(
        [](Kokkos_Profiling_SpaceHandle, const char* label, const void*, std::uint64_t) {
          kokkos_allocations += !std::string_view(label).starts_with("Kokkos::");
        });
    if (kernels) {
      tools::set_begin_parallel_for_callback(
          [](const char* name, std::uint32_t, std::uint64_t*) { labels_seen.insert(name); });
    } else if (watch_heap) {
      tools::set_callbacks({});
    }
    heap_allocations = kokkos_allocations = 0;
    step();
    const int on_heap = heap_allocations;
    tools::set_callbacks({});
    CHECK(kokkos_allocations == 0);
    if (watch_heap) CHECK(on_heap == 0);
    if (kernels) CHECK(labels_seen.contains("ostraka::rows"));
  }
  for (const std::string& label : labels_seen) CHECK(label.starts_with("ostraka::"));
}

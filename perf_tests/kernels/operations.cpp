#include <numeric>

#include "twins.hpp"
#include "workloads.hpp"

namespace ostraka::bench {
namespace {

using Exec = Kokkos::DefaultExecutionSpace;
using Shapes = std::vector<std::vector<std::int64_t>>;
using Tensors = Twins::Tensors;

/// The peer copies half of the bytes that the tensors have, and so reads and writes as many.
template <class Work>
DeviceTiming time_streaming(const std::string& name, const Shapes& shapes, const Work& work) {
  const Twins twins(shapes);
  std::int64_t elements = 0;
  for (const auto& shape : shapes)
    elements += std::reduce(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies());
  const Kokkos::View<float*> from("from", elements / 2), to("to", elements / 2);
  const Exec exec;
  DeviceTiming timing{name, 0, "copy", 0, 0.8, twins.agree_after(work)};
  time_in_turn(
      timing, [&] { work(exec, twins.device); }, [&] { Kokkos::deep_copy(exec, to, from); });
  return timing;
}

DeviceTiming time_rule(const std::string& rule, const Shapes& shapes) {
  return time_streaming(rule, shapes, [&](const auto& exec, const Tensors& t) {
    einsum(exec, rule, t[0], t[1], into(t[2]));
  });
}

/// One thread's chain of multiplications.
void keep_busy(const Exec& exec, const Kokkos::View<float>& x, std::int64_t steps) {
  Kokkos::parallel_for(
      "busy", Kokkos::RangePolicy<Exec>(exec, 0, 1), KOKKOS_LAMBDA(int) {
        float value = x();
        for (std::int64_t step = 0; step < steps; ++step) value = value * value - 1.5F;
        x() = value;
      });
}

/// Had the host waited for any of them, it would have taken as long as the kernel before them.
DeviceTiming time_small_operations(std::int64_t busy_steps) {
  const Twins twins({{64, 64}, {64, 64}, {64}, {64, 64}});
  const auto work = [](const auto& exec, const Tensors& t) {
    for (int round = 0; round < 200; ++round) {
      einsum(exec, "ik,kj->ij", t[0], t[0], into(t[1]));
      softmax(exec, t[1], 1, into(t[1]));
      gelu(exec, t[1], into(t[1]));
      sum(exec, t[1], 0, into(t[2]));
      add(exec, t[0], t[2], into(t[3]));
    }
  };
  DeviceTiming timing{"1000 small calls", 0, "busy device", 0, 2, twins.agree_after(work)};
  const Exec exec;
  const Kokkos::View<float> x("x");
  keep_busy(exec, x, 1);
  exec.fence();
  const Kokkos::Timer timer;
  keep_busy(exec, x, busy_steps);
  work(exec, twins.device);
  timing.seconds = timer.seconds();
  exec.fence();
  timing.peer_seconds = timer.seconds();
  return timing;
}

}  // namespace

std::vector<DeviceTiming> time_operations(std::int64_t side) {
  const std::int64_t elements = 4 * side * side, row = 256, rows = elements / row;
  const std::int64_t e = 16, c = 256, tokens = elements / e / c;
  const std::vector<std::int64_t> matrix{rows, row};
  return {
      time_streaming("a + b", {matrix, matrix, matrix},
                     [](const auto& exec, const Tensors& t) { add(exec, t[0], t[1], into(t[2])); }),
      time_streaming("gelu", {matrix, matrix},
                     [](const auto& exec, const Tensors& t) { gelu(exec, t[0], into(t[1])); }),
      time_streaming("row sums", {matrix, {rows}},
                     [](const auto& exec, const Tensors& t) { sum(exec, t[0], 1, into(t[1])); }),
      time_streaming(
          "softmax", {matrix, matrix},
          [](const auto& exec, const Tensors& t) { softmax(exec, t[0], 1, into(t[1])); }),
      time_rule("s,se->se", {{elements / e}, {elements / e, e}, {elements / e, e}}),
      time_rule("se,se->s", {{elements / e, e}, {elements / e, e}, {elements / e}}),
      time_rule("se,sc->sec", {{tokens, e}, {tokens, c}, {tokens, e, c}}),
      time_rule("se,sec->sec", {{tokens, e}, {tokens, e, c}, {tokens, e, c}}),
      time_rule("ks,ksm->sm", {{2, rows / 2}, {2, rows / 2, row}, {rows / 2, row}}),
      time_small_operations(side * side)};
}

}  // namespace ostraka::bench

// One data-parallel step of two layers with biases: forward, backward, reduction and update.
#include <cmath>
#include <ostraka/ostraka.hpp>

#include "harness/report.hpp"
#include "harness/tensors.hpp"
#include "peers/training_peers.hpp"
#include "rows/rows.hpp"

namespace bench {
namespace training {
namespace {

constexpr NetworkSize size{512, 1024, 4096};
constexpr double rate = 0.1;
/// The batch repeats so few samples that plain loops can check the step.
constexpr int distinct = 4;

ostraka::Graph record_step() {
  using ostraka::Value;
  ostraka::Graph graph;
  const Value x = graph.input<float>("x", {size.batch, size.width});
  const Value target = graph.input<float>("target", {size.batch, size.width});
  const Value w1 = graph.parameter<float>("w1", {size.width, size.hidden});
  const Value b1 = graph.parameter<float>("b1", {size.hidden});
  const Value w2 = graph.parameter<float>("w2", {size.hidden, size.width});
  const Value b2 = graph.parameter<float>("b2", {size.width});
  const Value h = relu(einsum("bi,ih->bh", x, w1) + b1);
  const Value error = einsum("bh,ho->bo", h, w2) + b2 - target;
  const Value loss = mean(error * error);
  graph.output("loss", loss);
  const std::vector<Value> weights = graph.parameters();
  const std::vector<Value> slopes = gradients(loss, weights);
  for (std::size_t k = 0; k < weights.size(); ++k) graph.update(weights[k], slopes[k], -rate, 1);
  return graph;
}

/// In (-1, 1).
float noise(Index a, Index b, Index salt) {
  return float((a * 7919 + b * 104729 + a * b % 613 + salt * 31) % 2003 - 1001) / 1002;
}
float x_at(Index sample, Index i) { return noise(sample, i, 1); }
float target_at(Index sample, Index o) { return noise(sample, o, 2); }
float w1_at(Index i, Index j) { return noise(i, j, 3) / 32; }
float w2_at(Index j, Index o) { return noise(j, o, 4) / 64; }

float* data_of(const ostraka::Program& step, const char* name) {
  return static_cast<float*>(step[name].data());
}

void reset(const ostraka::Program& step) {
  const auto set = [&](const char* name, Index repeats, float (*value)(Index, Index)) {
    const ostraka::AnyShardedView view = step[name];
    const ostraka::IndexMap map = view.index_map();
    float* next = data_of(step, name);
    for (Index row = 0; row < view.local_extent(0); ++row) {
      const Index global = map.global(0, row) / repeats;
      for (Index column = 0, end = view.extent(1); column < end; ++column) {
        *next++ = value(global, column);
      }
    }
  };
  set("x", size.batch / distinct, x_at);
  set("target", size.batch / distinct, target_at);
  set("w1", 1, w1_at);
  set("w2", 1, w2_at);
  std::fill_n(data_of(step, "b1"), size.hidden, 0.0F);
  std::fill_n(data_of(step, "b2"), size.width, 0.0F);
}

/// Compares the loss, the biases and every 61st weight with plain loops.
bool has_stepped(const ostraka::Program& step) {
  using Rows = std::vector<std::vector<double>>;
  Rows h(distinct, std::vector<double>(size.hidden)), dh = h;
  Rows dy(distinct, std::vector<double>(size.width));
  double loss = 0;
  for (int s = 0; s < distinct; ++s) {
    for (int j = 0; j < size.hidden; ++j) {
      for (int i = 0; i < size.width; ++i) h[s][j] += x_at(s, i) * w1_at(i, j);
      h[s][j] = std::max(h[s][j], 0.0);
    }
    for (int o = 0; o < size.width; ++o) {
      double error = -target_at(s, o);
      for (int j = 0; j < size.hidden; ++j) error += h[s][j] * w2_at(j, o);
      loss += error * error / (distinct * size.width);
      dy[s][o] = 2 * error / (distinct * size.width);
      for (int j = 0; j < size.hidden; ++j) dh[s][j] += h[s][j] > 0 ? dy[s][o] * w2_at(j, o) : 0;
    }
  }
  bool right = std::abs(*data_of(step, "loss") - loss) < 1e-4 * loss;
  const auto compare = [&](float actual, double old, const auto& term) {
    double change = 0;
    for (int s = 0; s < distinct; ++s) change -= rate * term(s);
    right = right && std::abs(actual - old - change) < 2e-8 + 1e-3 * std::abs(change);
  };
  const float *w1 = data_of(step, "w1"), *b1 = data_of(step, "b1");
  const float *w2 = data_of(step, "w2"), *b2 = data_of(step, "b2");
  for (int j = 0; j < size.hidden; ++j) {
    compare(b1[j], 0, [&](int s) { return dh[s][j]; });
    for (int i = j % 61; i < size.width; i += 61) {
      compare(b2[i], 0, [&](int s) { return dy[s][i]; });
      compare(w1[i * size.hidden + j], w1_at(i, j), [&](int s) { return x_at(s, i) * dh[s][j]; });
      compare(w2[j * size.width + i], w2_at(j, i), [&](int s) { return h[s][j] * dy[s][i]; });
    }
  }
  return right;
}

void run(const std::string& row, const Meshes& meshes) {
  const ostraka::Program step =
      compile(record_step(), meshes.node, {{"x", "S(0)"}, {"target", "S(0)"}},
              {.space = ostraka::Space::host});
  reset(step);
  Race race;
  race.add("ostraka-ordinary", {[&] { reset(step); }, [&] { return has_stepped(step); }},
           [&, exec = Exec()] { step(exec); });
  add_training_gemms(race, meshes.node, size);
  race.run(11);

  const Timing ours = race.best("ostraka-ordinary");
  judge(row, ours, race.best("gemm-floor"), within(1.25));
  judge(row, ours, time_ddp(size), faster(1));
}

}  // namespace
}  // namespace training

std::vector<Row> training_rows() { return {{"training", training::run}}; }

}  // namespace bench

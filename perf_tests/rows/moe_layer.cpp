// A top-2 layer of experts on two ranks, forward and backward, with nothing dropped.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <ostraka/moe/expert_layer.hpp>

#include "harness/report.hpp"
#include "harness/tensors.hpp"
#include "peers/layer_peers.hpp"
#include "rows/rows.hpp"

namespace bench {
namespace moe_layer {
namespace {

using ostraka::AnyShardedView;

constexpr LayerSize size{.tokens = 2048, .width = 512, .hidden = 1024, .experts = 16};

/// Every tensor's values. `first` is the expert, or for tokens the rank.
float pattern(Index first, Index i, Index j) {
  return float((first * 5 + i * 37 + j * 11 + i * j) % 23 - 11) / 256;
}

/// Even routing gives all experts the same count, so that DeepSpeed pads nothing.
std::array<Index, 2> choices_of(Index token, bool skewed) {
  constexpr Index experts = size.experts;
  if (skewed && token / experts % 2 == 0) return {0, 1 + token % (experts - 1)};
  return {token % experts, (token + 1 + token / experts % (experts - 1)) % experts};
}

std::span<float> piece(const AnyShardedView& view) {
  const auto elements = std::size_t(ostraka::detail::tensor_of(view).piece.elements());
  return {static_cast<float*>(view.data()), elements};
}

void fill_with_pattern(const AnyShardedView& view, Index first, Index rows) {
  const Index columns = view.extent(-1);
  for (Index at = 0; float& value : piece(view)) {
    value = pattern(first + at / (rows * columns), at / columns % rows, at % columns);
    ++at;
  }
}

double own_product(const AnyShardedView& a, const AnyShardedView& b) {
  return std::inner_product(piece(a).begin(), piece(a).end(), piece(b).begin(), 0.0);
}

double whole_product(const AnyShardedView& a, const AnyShardedView& b) {
  double sum = own_product(a, b);
  if (a.sharding().placements()[0].is_cut()) {
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  }
  return sum;
}

bool is_near(double a, double b) { return std::abs(a - b) <= 1e-3 * std::abs(b) + 1e-5; }

struct Model {
  Model(const ostraka::Mesh& mesh, bool skew)
      : skewed(skew), parameters(zeros(mesh)), gradients(zeros(mesh)) {
    for (AnyShardedView* view : {&x, &y, &d_x, &d_y}) {
      *view = {"tokens",
               mesh,
               {2 * size.tokens, size.width},
               "S(0)",
               ostraka::element_type_of<float>,
               {ostraka::Space::host, ostraka::Order::right(2)}};
    }
    const Index first_expert = mesh.rank() * size.experts / 2;
    fill_with_pattern(parameters.w1, first_expert, size.width);
    fill_with_pattern(parameters.b1, first_expert, 1);
    fill_with_pattern(parameters.w2, first_expert, size.hidden);
    fill_with_pattern(parameters.b2, first_expert, 1);
    fill_with_pattern(d_y, mesh.rank(), size.tokens);
    // A token's first features are its logits.
    for (Index e = 0; e < size.experts; ++e) piece(parameters.gate)[e * size.experts + e] = 1;
    fill_with_pattern(x, mesh.rank(), size.tokens);
    for (Index token = 0; token < size.tokens; ++token) {
      const auto [best, second] = choices_of(token, skewed);
      piece(x)[token * size.width + best] = 2;
      piece(x)[token * size.width + second] = 1;
    }
  }

  ostraka::ExpertParameters zeros(const ostraka::Mesh& mesh) const {
    return layer.make_parameters(mesh, size.experts, size.width, size.hidden,
                                 ostraka::element_type_of<float>, ostraka::Space::host);
  }

  void step() const {
    layer.forward(Exec(), parameters, x, y);
    layer.backward(Exec(), d_y, gradients, d_x, 0.01);
  }

  bool result_is_right(Index token) const {
    const float* own = &piece(x)[token * size.width];
    std::vector<double> expected(size.width);
    double weight = 1 / (1 + std::exp(-1.0));
    for (const Index e : choices_of(token, skewed)) {
      for (Index m = 0; m < size.width; ++m) expected[m] += weight * pattern(e, 0, m);
      for (Index h = 0; h < size.hidden; ++h) {
        double z = pattern(e, 0, h);
        for (Index m = 0; m < size.width; ++m) z += own[m] * pattern(e, m, h);
        for (Index m = 0; m < size.width && z > 0; ++m)
          expected[m] += weight * z * pattern(e, h, m);
      }
      weight = 1 - weight;
    }
    return std::ranges::equal(piece(y).subspan(token * size.width, size.width), expected, is_near);
  }

  /// Scaling one layer of a relu network scales all that follows, which ties the gradients
  /// together.
  bool gradients_are_right() const {
    const double w1 = whole_product(gradients.w1, parameters.w1);
    const double w2 = whole_product(gradients.w2, parameters.w2);
    const double b1 = whole_product(gradients.b1, parameters.b1);
    const double b2 = whole_product(gradients.b2, parameters.b2);
    const double gate = whole_product(gradients.gate, parameters.gate);
    const double of_x = whole_product(d_x, x), of_y = whole_product(d_y, y);
    return is_near(w2 + b2, of_y) && is_near(w1 + b1, w2) && is_near(w1 + gate, of_x);
  }

  bool skewed;
  ostraka::ExpertLayer layer{{.gating = {.k = 2}}};
  ostraka::ExpertParameters parameters, gradients;
  AnyShardedView x, y, d_x, d_y;
};

void run(const std::string& row, const Meshes& /*meshes*/) {
  const ostraka::Mesh mesh(MPI_COMM_WORLD, "ep=2");
  const std::vector<LayerRun> deepspeed = time_deepspeed_layer(mesh, size);
  for (const bool skewed : {false, true}) {
    const Model model(mesh, skewed);
    model.step();
    const LayerRun peer = deepspeed.empty() ? LayerRun() : deepspeed[skewed ? 1 : 0];
    const auto spoil = [&] {
      for (const AnyShardedView& view :
           {model.y, model.d_x, model.gradients.w1, model.gradients.w2}) {
        std::ranges::fill(piece(view), 1.0F);
      }
    };
    const auto is_right = [&] {
      return model.gradients_are_right() && model.result_is_right(5) &&
             model.result_is_right(size.tokens - 1) &&
             (deepspeed.empty() || is_near(own_product(model.y, model.y), peer.squares));
    };

    Race race;
    race.add("ostraka", {spoil, is_right}, [&] { model.step(); });
    const auto counts = model.layer.gating().expert_counts();
    add_expert_gemms(race, mesh, size,
                     counts.subspan(mesh.rank() * size.experts / 2, size.experts / 2));
    race.run(5);  // A call takes up to half a second.

    const std::string name = row + (skewed ? " skew" : " even");
    judge(name, race.best("ostraka"), peer.timing, faster(1.5));
    judge(name, race.best("ostraka"), race.best("gemms-alone"), within(1.25));
  }
}

}  // namespace
}  // namespace moe_layer

std::vector<Row> moe_layer_rows() { return {{"moe-layer", moe_layer::run}}; }

}  // namespace bench

#include "kernels/map/adamw.hpp"

#include "kernels/memory/stream_scratch.hpp"
#include "kernels/nest/steps.hpp"
#include "nest/host_walk.hpp"
#include "simd/adamw.hpp"

namespace ostraka::detail {

/// Runs once, where the step and the rate lie.
template <class T>
struct MakeAdamWRule {
  KOKKOS_FUNCTION AdamWRule<T> made() const {
    AdamWNumbers now = numbers;
    if (step != nullptr) now.step = *step;
    if (lr != nullptr) now.lr = *lr;
    return AdamWRule<T>(now);
  }
  KOKKOS_FUNCTION void operator()(std::int64_t /*only*/) const { *rule = made(); }

  AdamWNumbers numbers;
  const double *step, *lr;
  AdamWRule<T>* rule = nullptr;
};

template <class T>
struct UpdateWeight {
  KOKKOS_FUNCTION void operator()(std::int64_t /*number*/, const Offsets& at) const {
    all.result[at[0]] =
        (*rule)(all.weight[at[1]], all.gradient[at[2]], all.mean[at[3]], all.mean_square[at[4]]);
  }

  const AdamWRule<T>* rule;
  AdamWArrays<T> all;
};

namespace {

template <class T>
void update_on_host(const Launcher& launcher, const UpdateWeight<T>& update, Nest& nest) {
  constexpr std::int64_t longest_row = 1 << 12;
  if (nest.size() == 0) nest.add({});
  const Offsets strides = nest[0].stride;
  const bool is_contiguous = std::ranges::count(strides.of, 1) == max_tensors;
  nest[0].block = longest_row;
  const AdamWArrays<T>& all = update.all;
  const auto work = [&](std::int64_t /*thread*/, std::int64_t first, std::int64_t last) {
    for (HostWalk walk(nest, first); first < last; ++first, walk.next()) {
      Offsets at = walk.offsets();
      if (is_contiguous) {
        simd::update_row(*update.rule,
                         {all.result + at[0], all.weight + at[1], all.gradient + at[2],
                          all.mean + at[3], all.mean_square + at[4]},
                         walk.extent(0));
        continue;
      }
      for (std::int64_t i = 0; i < walk.extent(0); ++i, at.add(strides, 1)) update(i, at);
    }
  };
  launcher.share("ostraka::adamw", count_boxes(nest),
                 launcher.threads_for(7 * nest.steps() * sizeof(T)), work);
}

}  // namespace

void run_adamw(const Launcher& launcher, const AdamWPass& pass) {
  Nest nest = nest_of({pass.result, pass.weight, pass.gradient, pass.mean, pass.mean_square});
  if (nest.steps() == 0) return;
  nest.merge();
  nest.sort_by([](const Loop& loop) { return loop.remoteness(1); });
  with_type_of<kinds::floats>(pass.weight.tensor.type, [&]<class T>(TypeTag<T>) {
    const auto data = [](const PassArray& array) {
      return reinterpret_cast<T*>(array.tensor.data);
    };
    const AdamWArrays<T> all{data(pass.result), data(pass.weight), data(pass.gradient),
                             data(pass.mean), data(pass.mean_square)};
    MakeAdamWRule<T> maker{pass.numbers, pass.step, pass.lr};
    if (!launcher.on_device()) {
      const AdamWRule<T> rule = maker.made();
      return update_on_host<T>(launcher, {&rule, all}, nest);
    }
    maker.rule = stream_scratch(launcher.device()).reserve<AdamWRule<T>>(1);
    launcher.for_each("ostraka::adamw", 1, 0, maker);
    for_each_step(launcher, "ostraka::adamw", nest, 0, UpdateWeight<T>{maker.rule, all});
  });
}

}  // namespace ostraka::detail

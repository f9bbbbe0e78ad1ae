#include "kernels/random/random_formula.hpp"

#include "distributions.hpp"
#include "map/device_kernel.hpp"
#include "simd/random.hpp"

namespace ostraka::detail {
namespace draws {

/// Number n of a tensor, where a complex element is two, comes from Philox's block n / 4, or n / 2
/// for doubles. The counter is the block's number, the distribution's stream and 0.
template <class T, template <class> class Distribution>
struct Drawn {
  using Value = T;
  using Loaded = std::uint64_t;
  static constexpr int in_flight = 1;

  KOKKOS_FUNCTION explicit Drawn(const void* context) : draw(*static_cast<const Draw*>(context)) {}

  static KOKKOS_FUNCTION Loaded load(const DevicePass& pass, const Offsets& offsets) {
    return load_element<std::int64_t>(pass.tensors[1], offsets[1]);
  }

  KOKKOS_FUNCTION T of(Loaded position) const {
    constexpr std::uint64_t width = sizeof(PhiloxWords) / sizeof(T);
    const std::uint64_t block = position / width;
    const Distribution<RealOf<T>> distribution(draw);
    RealOf<T> numbers[sizeof(PhiloxWords) / sizeof(RealOf<T>)];
    distribution(philox({std::uint32_t(block), std::uint32_t(block >> 32U), distribution.stream, 0},
                        draw.seed),
                 numbers);
    T value;
    memcpy(&value, numbers + position % width * (is_complex<T> ? 2 : 1), sizeof(T));
    return value;
  }

  Draw draw;
};

template <class T>
struct DroppedOut {
  using Value = T;
  struct Loaded {
    T value;
    std::int64_t position, step;
  };
  static constexpr int in_flight = 1;

  explicit DroppedOut(const void* context) : dropout(*static_cast<const Dropout*>(context)) {}

  static KOKKOS_FUNCTION Loaded load(const DevicePass& pass, const Offsets& offsets) {
    return {load_element<T>(pass.tensors[1], offsets[1]),
            load_element<std::int64_t>(pass.tensors[2], offsets[2]),
            load_element<std::int64_t>(pass.tensors[3], offsets[3])};
  }

  KOKKOS_FUNCTION T of(const Loaded& at) const {
    const Draw draw = draw_for_step(dropout, at.step);
    return dropped_out(dropout, at.value, Drawn<float, Uniform>(&draw).of(at.position));
  }

  Dropout dropout;
};

}  // namespace draws

TypedFormula dropout_formula(const Dropout& dropout, ElementType type) {
  type = computed_as(type);
  constexpr ElementType whole = type_of<std::int64_t>;
  TypedFormula formula{3,   {type, type, whole, whole}, simd::find_dropout(type), nullptr, &dropout,
                       true};
  with_type_of<kinds::floats>(type, [&]<class T>(TypeTag<T>) {
    formula.on_device = launch_pass<draws::DroppedOut<T>, false>;
  });
  return formula;
}

TypedFormula random_formula(const Draw& draw, ElementType type) {
  type = computed_as(type);
  TypedFormula formula{
      1, {type, type_of<std::int64_t>}, simd::find_random(type, draw.normal), nullptr, &draw, true};
  with_type_of<kinds::inexact>(type, [&]<class T>(TypeTag<T>) {
    formula.on_device = draw.normal ? launch_pass<draws::Drawn<T, draws::Normal>, false>
                                    : launch_pass<draws::Drawn<T, draws::Uniform>, false>;
  });
  return formula;
}

}  // namespace ostraka::detail

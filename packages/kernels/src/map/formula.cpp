#include "kernels/map/formula.hpp"

#include <ostraka/sharding/error.hpp>
#include <vector>

#include "device_kernel.hpp"
#include "simd/formulas.hpp"

namespace ostraka::detail {

template <int K, class T>
struct LoadedOperand {
  T value;
};

template <class Applied, int InFlight, class Signature = typename Applied::Signature,
          class = typename Applied::Operands>
struct FormulaElement;

template <class Applied, int InFlight, class Result, class... Arguments, int... K>
struct FormulaElement<Applied, InFlight, Result (*)(Arguments...),
                      std::integer_sequence<int, K...>> {
  using Value = Result;
  struct Loaded : LoadedOperand<K, Arguments>... {};
  static constexpr int in_flight = InFlight;

  explicit FormulaElement(const void* /*context*/) {}

  static KOKKOS_FUNCTION Loaded load(const DevicePass& pass, const Offsets& offsets) {
    return {{load_element<Arguments>(pass.tensors[K + 1], offsets[K + 1])}...};
  }
  static KOKKOS_FUNCTION Value of(const Loaded& loaded) {
    return Applied::of(static_cast<const LoadedOperand<K, Arguments>&>(loaded).value...);
  }

  static TypedFormula signature() {
    const auto stored = []<class T>(TypeTag<T>) {
      return std::is_same_v<T, Flag> ? type_of<bool> : type_of<T>;
    };
    return {sizeof...(K), {stored(TypeTag<Result>()), stored(TypeTag<Arguments>())...}};
  }
};

namespace {

template <class F>
[[gnu::cold]] Formula compile() {
  Formula formula;
  for (std::size_t kind = 0; kind < formula.by_kind.size(); ++kind) {
    with_type_of<F::takes & kinds::all>({static_cast<ElementKind>(kind)}, [&]<class T>(TypeTag<T>) {
      constexpr bool costly = (F::takes & formulas::costly) != 0;
      // Each load in flight is another copy of the code, which only the usual types repay.
      constexpr int in_flight = std::is_floating_point_v<T> && !costly ? 16 / sizeof(T) : 1;
      using Element = FormulaElement<formulas::Applied<F, T>, in_flight>;
      TypedFormula& typed = formula.by_kind[kind] = Element::signature();
      const simd::FormulaLoops loops = simd::find_loops(F::number, type_of<T>);
      typed.on_host = loops.contiguous;
      typed.on_strides = loops.strided;
      typed.on_device = launch_pass<Element, (F::takes & formulas::folded) != 0>;
      typed.costly = costly;
    });
  }
  return formula;
}

}  // namespace

const Formula& formula_numbered(int number) {
  static const auto* const all = [] {
    auto compiled = std::make_unique<std::vector<Formula>>();
    formulas::for_each_definition([&]<class F>(TypeTag<F>) { compiled->push_back(compile<F>()); });
    return compiled.release();
  }();
  return (*all)[number];
}

const TypedFormula& Formula::of(ElementType type) const {
  const TypedFormula& typed = by_kind[static_cast<int>(computed_as(type).kind)];
  if (typed.arity > 0) return typed;
  std::string taken;
  for (std::size_t kind = 0; kind < by_kind.size(); ++kind) {
    if (by_kind[kind].arity == 0) continue;
    taken += (taken.empty() ? "" : ", ") + to_string(ElementType{static_cast<ElementKind>(kind)});
  }
  throw ShardingError("it is not defined for " + to_string(type) + "; cast to one of " + taken);
}

ElementType Formula::result_for(ElementType type) const {
  const ElementType result = of(type).types[result_tensor];
  return result == computed_as(type) ? type : result;
}

}  // namespace ostraka::detail

// Every loop that depends on a formula or a type is made here.
#include "portable.hpp"
#include "rows.hpp"

namespace ostraka::detail::math {
namespace {

template <class T>
constexpr ElementType type_of =
    element_type_of<std::conditional_t<std::is_same_v<T, Flag>, bool, T>>;
template <class T>
constexpr ElementType type_of<Complex<T>> = element_type_of<Kokkos::complex<T>>;

template <class T>
constexpr unsigned family_of = is_complex<T>                 ? formulas::complexes
                               : std::is_floating_point_v<T> ? formulas::floats
                               : std::is_same_v<T, Flag>     ? formulas::flags
                                                             : formulas::integers;

template <class Signature>
struct NumbersOf;
template <class Result, class... Arguments>
struct NumbersOf<Result (*)(Arguments...)> {
  using type = std::make_integer_sequence<int, sizeof...(Arguments)>;
};

template <class F, class T, class Signature = decltype(&F::template of<T>),
          class = typename NumbersOf<Signature>::type>
struct Applied;

template <class F, class T, class Result, class... Arguments, int... K>
struct Applied<F, T, Result (*)(Arguments...), std::integer_sequence<int, K...>> {
  using Value = Result;

  KOKKOS_FUNCTION static Result at(const Pass& pass, const Offsets& offsets) {
    return F::template of<T>(load<Arguments>(pass.places[K], offsets.at[K])...);
  }

  static void run(const std::byte* const* operands, std::byte* result, std::int64_t count) {
    const std::byte* const from[] = {operands[K]...};
    assign(elements<Result>(result), count, [from](std::int64_t i) {
      return F::template of<T>(elements<Arguments>(from[K])[i]...);
    });
  }

  static constexpr Kernels kernels() {
    constexpr bool costly = (F::takes & formulas::costly) != 0;
    return {sizeof...(K),
            {type_of<Arguments>...},
            type_of<Result>,
            costly,
            versions<Applied, RowKernel, T, costly>(),
            &PortableKernel<Applied, (F::takes & formulas::folded) != 0>::launch};
  }
};

template <class F, class T>
constexpr Kernels kernels_of() {
  if constexpr ((F::takes & family_of<T>) != 0) {
    return Applied<F, T>::kernels();
  } else {
    return {};
  }
}

/// In the order of `computed_kinds`.
template <class F>
constexpr Formula compile() {
  return {{kernels_of<F, float>(), kernels_of<F, double>(), kernels_of<F, Complex<float>>(),
           kernels_of<F, Complex<double>>(), kernels_of<F, std::int32_t>(),
           kernels_of<F, std::int64_t>(), kernels_of<F, Flag>()}};
}

template <class Body, class Signature, class T, bool Costly = false>
Signature* best() {
  return versions<Body, Signature, T, Costly>()[instruction_set()];
}

template <ReduceOp Op, class T>
FoldKernel* fold_of(bool along_rows) {
  return along_rows ? best<FoldAlong<Op, T>, FoldKernel, T>()
                    : best<FoldAcross<Op, T>, FoldKernel, T>();
}

template <class T, bool Logarithm>
RowKernel* softmax_of(bool backward) {
  return backward ? best<SoftmaxRow<T, Logarithm, true>, RowKernel, T>()
                  : best<SoftmaxRow<T, Logarithm, false>, RowKernel, T, true>();
}

}  // namespace

namespace compiled {
constexpr Formula add = compile<formulas::Add>();
constexpr Formula sub = compile<formulas::Sub>();
constexpr Formula mul = compile<formulas::Mul>();
constexpr Formula div = compile<formulas::Div>();
constexpr Formula pow = compile<formulas::Pow>();
constexpr Formula maximum = compile<formulas::Maximum>();
constexpr Formula minimum = compile<formulas::Minimum>();
constexpr Formula eq = compile<formulas::Eq>();
constexpr Formula ne = compile<formulas::Ne>();
constexpr Formula lt = compile<formulas::Lt>();
constexpr Formula le = compile<formulas::Le>();
constexpr Formula gt = compile<formulas::Gt>();
constexpr Formula ge = compile<formulas::Ge>();
constexpr Formula where = compile<formulas::Where>();
constexpr Formula neg = compile<formulas::Neg>();
constexpr Formula abs = compile<formulas::Abs>();
constexpr Formula sign = compile<formulas::Sign>();
constexpr Formula conj = compile<formulas::Conj>();
constexpr Formula real_of = compile<formulas::RealOf>();
constexpr Formula exp = compile<formulas::Exp>();
constexpr Formula log = compile<formulas::Log>();
constexpr Formula sqrt = compile<formulas::Sqrt>();
constexpr Formula tanh = compile<formulas::Tanh>();
constexpr Formula relu = compile<formulas::Relu>();
constexpr Formula gelu = compile<formulas::Gelu>();
constexpr Formula relu_backward = compile<formulas::ReluBackward>();
constexpr Formula gelu_backward = compile<formulas::GeluBackward>();
constexpr Formula tanh_backward = compile<formulas::TanhBackward>();
constexpr Formula copy = compile<formulas::Copy>();
constexpr Formula far = compile<formulas::Far>();
constexpr Formula position = compile<formulas::Position>();
constexpr Formula scaled_square = compile<formulas::ScaledSquare>();
constexpr Formula unscaled_root = compile<formulas::UnscaledRoot>();
constexpr Formula weight = compile<formulas::Weight>();
constexpr Formula softmax = compile<formulas::Softmax>();
constexpr Formula log_softmax = compile<formulas::LogSoftmax>();
constexpr Formula softmax_backward = compile<formulas::SoftmaxBackward>();
constexpr Formula log_softmax_backward = compile<formulas::LogSoftmaxBackward>();
}  // namespace compiled

FoldKernel* find_fold(ElementType type, ReduceOp op, bool along_rows) {
  FoldKernel* found = nullptr;
  with_type_of(type.kind, [&]<class T>(TypeTag<T>) {
    if constexpr (is_reducible<T> && !is_short_float<T>) {
      if (op == ReduceOp::sum) found = fold_of<ReduceOp::sum, T>(along_rows);
      if (op == ReduceOp::prod) found = fold_of<ReduceOp::prod, T>(along_rows);
      if constexpr (!is_complex<T>) {
        if (op == ReduceOp::max) found = fold_of<ReduceOp::max, T>(along_rows);
        if (op == ReduceOp::min) found = fold_of<ReduceOp::min, T>(along_rows);
      }
    }
  });
  return found;
}

BlendKernel* find_blend(ElementType type) {
  BlendKernel* found = nullptr;
  with_type_of(type.kind, [&]<class T>(TypeTag<T>) {
    if constexpr (is_reducible<T> && !is_short_float<T>)
      found = best<BlendRow<T>, BlendKernel, T>();
  });
  return found;
}

RowKernel* find_softmax(ElementType type, bool logarithm, bool backward) {
  if (type == element_type_of<float>) {
    return logarithm ? softmax_of<float, true>(backward) : softmax_of<float, false>(backward);
  }
  return logarithm ? softmax_of<double, true>(backward) : softmax_of<double, false>(backward);
}

}  // namespace ostraka::detail::math

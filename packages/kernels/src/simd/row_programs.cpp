#include "row_programs.hpp"

#include <algorithm>
#include <utility>

#include "dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/row_programs.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "plain_loops-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ostraka::detail::simd::HWY_NAMESPACE {

/// One row of a box.
template <class Program, class T>
struct BoxRow {
  HWY_INLINE BoxRow(const RowBox& box, std::int64_t row) {
    for (int k = 0; k < row_programs::most_operands; ++k) {
      const int own = k < Program::operands ? k : 0;
      operands[k] = reinterpret_cast<const T*>(box.operands[own] + row * box.operand_strides[own]);
    }
    const row_programs::Facts<double>& wide = box.states[row].facts;
    facts = {T(wide.length), T(wide.eps)};
    for (int fold = 0; fold < Program::folds; ++fold) facts.found[fold] = T(wide.found[fold]);
  }

  HWY_INLINE row_programs::Element<T> operator[](std::int64_t i) const {
    return {operands[0][i], operands[1][i], operands[2][i]};
  }

  const T* operands[row_programs::most_operands];
  row_programs::Facts<T> facts;
};

template <ReduceOp Op, int Width, class T>
HWY_INLINE T fold_in_halves(T* values) {
  if constexpr (Width == 1) {
    return values[0];
  } else {
    for_each_lane(Width / 2, [=](std::int64_t i) {
      values[i] = combine<Op>(values[i], values[i + Width / 2]);
    });
    return fold_in_halves<Op, Width / 2>(values);
  }
}

template <class Program, class T, int Fold>
HWY_FLATTEN void fold_rows(const RowBox& given) {
  constexpr ReduceOp op = Program::template op<Fold>;
  constexpr int width = 256 / sizeof(T), short_row = 12;
  const RowBox box = given;
  for (std::int64_t r = 0; r < box.rows; ++r) {
    const BoxRow<Program, T> row(box, r);
    const auto term = [=](std::int64_t i) {
      return Program::template term<Fold>(row[i], row.facts);
    };
    T total = identity<T>(op);
    if (box.lanes <= short_row) {
      for (std::int64_t i = 0; i < box.lanes; ++i) total = combine<op>(total, term(i));
    } else {
      HWY_ALIGN T partial[width];
      std::fill_n(partial, width, total);
      for (std::int64_t at = 0; at < box.lanes; at += width) {
        const auto add = [&](std::int64_t i) {
          partial[i] = combine<op>(partial[i], term(at + i));
        };
        at + width <= box.lanes ? for_each_lane(width, add) : for_each_lane(box.lanes - at, add);
      }
      total = fold_in_halves<op, width>(partial);
    }
    RowState& state = box.states[r];
    state.total = box.starts_rows ? total : combine<op>(state.total, double{total});
    if (box.ends_rows)
      state.facts.found[Fold] = Program::template fact<Fold>(state.total, state.facts);
  }
}

template <class Program, class T>
HWY_FLATTEN void write_rows(const RowBox& given) {
  const RowBox box = given;
  for (std::int64_t r = 0; r < box.rows; ++r) {
    T* const to = reinterpret_cast<T*>(box.result + r * box.result_stride);
    for_each_lane(box.lanes, [to, row = BoxRow<Program, T>(box, r)](std::int64_t i) {
      to[i] = Program::value(row[i], row.facts);
    });
  }
}

template <class Program>
double summarize_row(const RowState& state) {
  return Program::summary(state.facts);
}

template <class Program, class T, int... Fold>
RowProgramKernels kernels_of(std::integer_sequence<int, Fold...> /*folds*/) {
  RowProgramKernels kernels{Program::folds, {fold_rows<Program, T, Fold>...}};
  if constexpr (Program::writes_row) {
    kernels.steps[Program::folds] = write_rows<Program, T>;
  } else {
    kernels.summary = summarize_row<Program>;
  }
  return kernels;
}

RowProgramKernels row_program_kernels(row_programs::Name name, ElementType type) {
  RowProgramKernels found;
  row_programs::with_program(name, type, [&]<class P, class T>(TypeTag<P>, TypeTag<T>) {
    found = kernels_of<P, T>(std::make_integer_sequence<int, P::folds>());
  });
  return found;
}

}  // namespace ostraka::detail::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ostraka::detail::simd {

RowProgramKernels find_row_program(row_programs::Name name, ElementType type) {
  return OSTRAKA_DISPATCH(row_program_kernels)(name, type);
}

}  // namespace ostraka::detail::simd
#endif

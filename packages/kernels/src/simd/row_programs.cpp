#include "row_programs.hpp"

#include <utility>

#include "copy.hpp"

#define HWY_TARGET_INCLUDE "simd/row_programs.cpp"
#include "plain_loops-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ostraka::detail::simd::HWY_NAMESPACE {

/// What the first `Folds` folds have found.
template <class T, int Folds>
HWY_INLINE row_programs::Facts<T> facts_of(const RowFacts& all, std::int64_t row) {
  row_programs::Facts<T> facts{T(all.length), T(all.eps)};
  for (int fold = 0; fold < Folds; ++fold)
    facts.found[fold] = reinterpret_cast<const T*>(all.found[fold])[row];
  return facts;
}

/// Writes the terms of a fold or, after the last, the values.
template <class Program, class T, bool Along, int Step>
HWY_FLATTEN void run_step(const RowBox& given, const RowFacts& facts) {
  constexpr std::int64_t chunk = 4 * burst_bytes / sizeof(T);
  const RowBox box = given;
  for (std::int64_t run = 0; run < box.runs; ++run) {
    const auto operand = [&](int k) {
      k = k < Program::operands ? k : 0;
      return reinterpret_cast<const T*>(box.operands[k] + run * box.operand_strides[k]);
    };
    const T *const x = operand(0), *const y = operand(1), *const z = operand(2);
    T* const to = reinterpret_cast<T*>(box.result + run * box.result_stride);
    const auto write = [&, own = facts_of<T, Step>(facts, Along ? run : 0)](std::int64_t i) {
      const row_programs::Element<T> at{x[i], y[i], z[i]};
      const row_programs::Facts<T> row = Along ? own : facts_of<T, Step>(facts, i);
      if constexpr (Step < Program::folds) {
        to[i] = Program::template term<Step>(at, row);
      } else {
        to[i] = Program::scales_terms ? to[i] * row.found[Step - 1] : Program::value(at, row);
      }
    };
    // While the last fold computes, it fetches what follows the box: the next one, as a rule.
    std::int64_t done = 0;
    for (; Along && Step + 1 == Program::folds && done + chunk <= box.lanes; done += chunk) {
      for (std::int64_t i = 0; i < chunk; i += chunk / 4)
        prefetch(x + box.runs * box.lanes + done + i);
      for_each_lane(chunk, [&](std::int64_t i) { write(done + i); });
    }
    for_each_lane(box.lanes - done, [&](std::int64_t i) { write(done + i); });
  }
}

template <class Program, class T, int Fold>
HWY_FLATTEN void find_facts(RowFacts& facts, const std::byte* totals) {
  for_each_lane(facts.rows, [&](std::int64_t i) {
    reinterpret_cast<T*>(facts.found[Fold])[i] = Program::template fact<Fold>(
        reinterpret_cast<const T*>(totals)[i], facts_of<T, Fold>(facts, i));
  });
}

template <class Program, class T>
HWY_FLATTEN void summarize(const RowFacts& facts, double* to, std::int64_t stride) {
  for (std::int64_t row = 0; row < facts.rows; ++row)
    to[row * stride] = Program::summary(facts_of<T, Program::folds>(facts, row));
}

template <class Program, class T, int Step>
RowStep* find_step(bool along_rows) {
  if constexpr (Step == 0 && Program::starts_with_x) {
    return nullptr;
  } else {
    return along_rows ? run_step<Program, T, true, Step> : run_step<Program, T, false, Step>;
  }
}

template <class Program, class T, int... Fold>
RowProgramKernels kernels_of(bool along_rows, std::integer_sequence<int, Fold...> /*folds*/) {
  RowProgramKernels kernels{Program::folds,
                            {{Program::template op<Fold>, find_step<Program, T, Fold>(along_rows),
                              find_facts<Program, T, Fold>}...},
                            Program::scales_terms};
  if constexpr (Program::writes_row) {
    kernels.values = find_step<Program, T, Program::folds>(along_rows);
  } else {
    kernels.summarize = summarize<Program, T>;
  }
  return kernels;
}

RowProgramKernels find_row_program(row_programs::Name name, ElementType type, bool along_rows) {
  RowProgramKernels found;
  row_programs::with_program(name, type, [&]<class P, class T>(TypeTag<P>, TypeTag<T>) {
    found = kernels_of<P, T>(along_rows, std::make_integer_sequence<int, P::folds>());
  });
  return found;
}

}  // namespace ostraka::detail::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

OSTRAKA_EXPORT(find_row_program);

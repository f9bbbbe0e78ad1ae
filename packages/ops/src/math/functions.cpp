// The record of each function that kernels/map/formulas defines.
#include <ostraka/ops/elementwise.hpp>
#include <ostraka/ops/reductions.hpp>

#include "function.hpp"

namespace ostraka::detail::math {
namespace {

template <class F>
Function function_of(const char* name, std::optional<ReduceOp> total = {}) {
  Function function{name,    F::number, F::linear,
                    nullptr, total,     !total && (F::takes & formulas::mixed) != 0};
  if constexpr (requires(const Backward& step) { F::gradient(step); }) {
    function.gradient = [](const Backward& step) -> Value { return F::gradient(step); };
  }
  return function;
}

std::vector<Function> list_functions() {
  std::vector<Function> all{function_of<formulas::Mul>("dot", ReduceOp::sum),
                            function_of<formulas::Far>("allclose", ReduceOp::max)};
  formulas::for_each_definition([&]<class F>(TypeTag<F>) {
    all.push_back(function_of<F>(formulas::Numbered<F::number>::name));
  });
  return all;
}

}  // namespace

const Function& find_function(std::string_view name) {
  static const auto* const all = new std::vector(list_functions());
  const auto found = std::ranges::find(*all, name, &Function::name);
  if (found == all->end()) throw Error("no elementwise function is named " + std::string(name));
  return *found;
}

Term Backward::conjugate(int k) const {
  Term term = operands[k];
  if (term.value) term.value = ostraka::conj(term.value);
  term.slot.number.imaginary *= -1;
  return term;
}

Value Backward::apply(std::string_view name, std::initializer_list<Term> terms) {
  std::vector<Slot> slots;
  std::vector<Value> values;
  for (const Term& term : terms) {
    slots.push_back(term.slot);
    if (term.value) values.push_back(term.value);
  }
  return record(elementwise_record(find_function(name), slots), values);
}

OperationPtr dot_record() { return elementwise_record(find_function("dot"), {Slot(), Slot()}); }

bool all_close(const Execution& exec, const AnyShardedView& a, const AnyShardedView& b, double rtol,
               double atol) {
  if (!(rtol >= 0 && atol >= 0)) throw ShardingError("allclose: rtol and atol must be 0 or more");
  const OperationPtr record = elementwise_record(find_function("allclose"), {a, b, rtol, atol});
  return run_on(exec, nullptr, record, a, b).item<std::int32_t>() <= 0;
}

}  // namespace ostraka::detail::math

ostraka::Value ostraka::conj(const Value& value) {
  if (!detail::holds_complex(value.element_type())) return value;
  return detail::math::Backward::apply("conj", {value});
}

bool ostraka::allclose(const AnyShardedView& a, const AnyShardedView& b, double rtol, double atol) {
  return detail::math::all_close({}, a, b, rtol, atol);
}

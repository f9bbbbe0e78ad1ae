#include <cmath>

#include "function.hpp"
#include "passes.hpp"
#include "reduction_kernels.hpp"
#include "rules.hpp"
#include "scaling.hpp"
#include "statistic.hpp"

namespace ostraka::detail::math {
namespace {

/// The narrowest types that hold a number.
enum class Breadth { flag, int32, int64, real, complex };

Breadth breadth_of(const Multiplier& number) {
  const double x = number.real;
  if (number.imaginary != 0) return Breadth::complex;
  if (x == 0 || x == 1) return Breadth::flag;
  if (std::trunc(x) != x) return Breadth::real;
  if (x >= -0x1p31 && x < 0x1p31) return Breadth::int32;
  const bool fits = number.is_integer ? (number.integer < 0) == (x < 0) : std::abs(x) < 0x1p63;
  return fits ? Breadth::int64 : Breadth::real;
}

Breadth breadth_of(ElementType type) {
  if (holds_complex(type)) return Breadth::complex;
  if (is_inexact(type)) return Breadth::real;
  if (type.kind == ElementKind::boolean) return Breadth::flag;
  return type.bytes == 8 ? Breadth::int64 : Breadth::int32;
}

std::string to_text(const Multiplier& number) {
  if (number.is_integer && breadth_of(number) <= Breadth::int64) {
    return std::to_string(number.integer);
  }
  if (number.imaginary == 0) return shortest_text(number.real);
  return shortest_text(number.real) + (number.imaginary > 0 ? "+" : "") +
         shortest_text(number.imaginary) + "i";
}

class ElementwiseOperation final : public PieceOperation {
 public:
  ElementwiseOperation(const Function& function, std::span<const Slot> slots)
      : function_(function), count_(slots.size()) {
    std::ranges::copy(slots, slots_.begin());
    for (const Slot& slot : slots) {
      if (!slot.is_number) continue;
      // The elements' type is not known yet, so both precisions count.
      number_classes_ = number_classes_ * 32 +
                        static_cast<std::uint32_t>(breadth_of(slot.number)) * 4 +
                        (distributes_over_terms(slot.number, element_type_of<float>) ? 2 : 0) +
                        (distributes_over_terms(slot.number, element_type_of<double>) ? 1 : 0);
    }
  }

  const Function& function() const { return function_; }
  std::span<const Slot> slots() const { return {slots_.data(), count_}; }

  std::string name() const override {
    if (std::ranges::none_of(slots(), &Slot::is_number)) return function_.name;
    std::string list;
    for (const Slot& slot : slots()) {
      list += (list.empty() ? "(" : ", ") + (slot.is_number ? to_text(slot.number) : "_");
    }
    return function_.name + list + ")";
  }

  Fingerprint fingerprint() const override {
    std::uint64_t numbers = 0;
    for (const Slot& slot : slots()) numbers = 2 * numbers + (slot.is_number ? 1 : 0);
    return Fingerprint() + function_.name + numbers;
  }

  std::string plan_name() const override {
    std::string name = function_.name;
    for (const Slot& slot : slots()) name += slot.is_number ? '#' : '_';
    if (selects_numbers()) name += to_string(widest_number());
    return name;
  }
  std::uint32_t number_classes() const override { return number_classes_; }

  DimRule dim_rule(std::span<const Extents> shapes) const override {
    if (function_.total && function_.is<formulas::Mul>() && shapes[0] != shapes[1]) {
      throw ShardingError("the shapes " + to_string(shapes[0]) + " and " + to_string(shapes[1]) +
                          " differ; for other products use einsum");
    }
    DimRule rule = broadcast_rule(shapes);
    if (function_.total) {
      rule.result.clear();
      rule.reduction = *function_.total;
    }
    return rule;
  }

  ElementType result_type(std::span<const ElementType> types) const override {
    if (has_condition() && types[0].kind != ElementKind::boolean) {
      throw ShardingError("the condition holds " + to_string(types[0]) +
                          "; compare, or cast to bool");
    }
    const ElementType type = element_type(types);
    const TypedFormula& formula = function_.formula().of(type);
    for (std::size_t k = 0; k < count_; ++k) {
      const Slot& slot = slots_[k];
      if (!slot.is_number || breadth_of(slot.number) <= breadth_of(formula.types[k + 1])) continue;
      throw ShardingError(to_text(slot.number) + " is not a value of the elements' type, " +
                          to_string(type) + "; cast the tensor first");
    }
    return function_.formula().result_for(type);
  }

  Linearity linearity() const override {
    if (function_.linear == Linear::never) return Linearity::none;
    const bool singly =
        function_.linear == Linear::in_products || function_.linear == Linear::in_first;
    return singly ? Linearity::in_each : Linearity::in_all_at_once;
  }

  bool passes_terms(int input, ReduceOp op, std::span<const ElementType> types) const override {
    if (function_.linear == Linear::in_maxima) return op == ReduceOp::max;
    if (function_.linear == Linear::in_minima) return op == ReduceOp::min;
    if (function_.linear == Linear::in_first &&
        (slot_of(input) != 0 || !is_inexact(types[input]))) {
      return false;
    }
    const auto spoils = [&](const Slot& slot) {
      return slot.is_number && !distributes_over_terms(slot.number, types[input]);
    };
    return !(has_condition() && input == 0) && std::ranges::none_of(slots(), spoils) &&
           Operation::passes_terms(input, op, types);
  }

  Shardings shardings(const Signature& signature) const override {
    return finishes_in_float(signature.types) ? shardings_keeping_cuts(*this, signature)
                                              : Operation::shardings(signature);
  }

  std::unique_ptr<PieceKernel> piece_kernel(const Shardings& shardings,
                                            std::span<const ElementType> types,
                                            Space space) const override;

  Value gradient(std::span<const Value> inputs, const Value& result, const Value& result_gradient,
                 int input) const override {
    if (function_.gradient == nullptr || !is_inexact(inputs[input].element_type())) return {};
    std::vector<Term> operands;
    const Value* next = inputs.data();
    for (const Slot& slot : slots())
      operands.push_back(slot.is_number ? Term(slot) : Term(*next++));
    Value whole = function_.gradient({operands, result, result_gradient, slot_of(input)});
    if (!whole) return whole;
    if (whole.element_type() != inputs[input].element_type())
      whole = Backward::apply("real", {whole});
    return sum_to_shape(whole, inputs[input].shape());
  }

 private:
  bool distributes_over_terms(const Multiplier& number, ElementType type) const {
    if (function_.is<formulas::Mul>()) return multiplies_terms(number, type);
    return !function_.is<formulas::Div>() || divides_terms(number, type);
  }
  bool finishes_in_float(std::span<const ElementType> types) const {
    return function_.total && math::finishes_in_float(*function_.total, types[0]);
  }
  bool has_condition() const { return function_.is<formulas::Where>(); }
  bool selects_numbers() const {
    return has_condition() && slots_[1].is_number && slots_[2].is_number;
  }
  ElementType widest_number() const {
    return slots_[slots_[1].type.kind >= slots_[2].type.kind ? 1 : 2].type;
  }

  ElementType element_type(std::span<const ElementType> types) const {
    if (selects_numbers()) return widest_number();
    for (std::size_t k = 0; k < 2 && function_.is_mixed && types.size() == 2; ++k) {
      if (holds_complex(types[k]) &&
          types[1 - k] == formula<formulas::Real>(types[k]).types[result_tensor])
        return types[k];
    }
    return Operation::result_type(types.subspan(has_condition() ? 1 : 0));
  }

  int slot_of(int input) const {
    int slot = 0;
    while (slots_[slot].is_number || input-- > 0) ++slot;
    return slot;
  }

  const Function& function_;
  std::size_t count_;
  std::array<Slot, most_operands> slots_;
  std::uint32_t number_classes_ = 0;
};

/// Whether this rank holds the first term along each `P(sum)` axis.
bool holds_first_term(const AnyShardedView& view) {
  const std::vector<Placement>& placements = view.sharding().placements();
  for (int axis = 0; axis < std::ssize(placements); ++axis) {
    const bool sums = placements[axis].is_partial() && placements[axis].op() == ReduceOp::sum;
    if (sums && view.mesh().shape().coordinate(view.mesh().rank(), axis) != 0) return false;
  }
  return true;
}

class ElementwiseKernel final : public PieceKernel {
 public:
  ElementwiseKernel(const Function& function, ElementType type)
      : function_(function), type_(type), formula_(function.formula().of(type)) {}

  bool works_in_place() const override { return !function_.total; }
  bool scales() const override { return true; }

  void run(const Execution& exec, const PieceCall& call) override {
    const auto slots = static_cast<const ElementwiseOperation&>(call.operation).slots();
    Sources operands;
    for (std::size_t k = 0, input = 0; k < slots.size(); ++k) {
      if (!slots[k].is_number) {
        operands.add(*call.inputs[input++]);
        continue;
      }
      // A number that is added to terms must be counted once.
      const bool counts = function_.linear != Linear::in_sums || holds_first_term(call.result);
      operands.add(PassArray::constant(counts ? number_of(slots[k].number) : Number(),
                                       formula_.types[k + 1]));
    }
    const Passes passes(exec, call);
    if (function_.total) {
      const int dims = std::max(call.input(0).dims, call.input(1).dims);
      return passes.fold(formula_, operands, {*function_.total, (1U << dims) - 1}, call.result);
    }
    const Multiplier* exponent =
        function_.is<formulas::Pow>() && slots[1].is_number ? &slots[1].number : nullptr;
    const double n = exponent != nullptr && exponent->imaginary == 0 ? exponent->real : -1;
    const PassArray& base = operands.arrays()[0];
    if (n == 2) return passes.map(formula<formulas::Mul>(type_), {base, base}, call.result);
    const bool is_small = n >= 0 && n <= 7 && n == std::trunc(n) && !holds_complex(type_);
    passes.map(is_small ? formula<formulas::SmallPower>(type_) : formula_, operands, call.result);
  }

  void reserve(const PieceCall& call) override {
    if (function_.total) Passes::reserve(call);
  }

 private:
  const Function& function_;
  ElementType type_;
  const TypedFormula& formula_;
};

std::unique_ptr<PieceKernel> ElementwiseOperation::piece_kernel(const Shardings& shardings,
                                                                std::span<const ElementType> types,
                                                                Space /*space*/) const {
  if (finishes_in_float(types)) {
    const Sharding& rows = shardings.inputs[0];
    return float_fold_kernel(rows, {*function_.total, (1U << rows.dims()) - 1},
                             function_.formula());
  }
  return std::make_unique<ElementwiseKernel>(function_, element_type(types));
}

}  // namespace

OperationPtr elementwise_record(const Function& function, std::span<const Slot> operands) {
  return std::make_shared<ElementwiseOperation>(function, operands);
}

OperationPtr gelu_record(std::string_view approximate) {
  if (approximate != "none" && approximate != "tanh") {
    throw ShardingError("gelu: the form '" + std::string(approximate) +
                        "' is neither none nor tanh");
  }
  return elementwise_record(find_function(approximate == "tanh" ? "gelu_tanh" : "gelu"), {Slot()});
}

OperationPtr elementwise_record(const Function& function, std::initializer_list<Slot> operands) {
  return elementwise_record(function, std::span(operands.begin(), operands.size()));
}

}  // namespace ostraka::detail::math

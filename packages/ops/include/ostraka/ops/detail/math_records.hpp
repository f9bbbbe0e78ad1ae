// The records behind elementwise operations and reductions.
#pragma once

#include <initializer_list>
#include <ostraka/ops/detail/signatures.hpp>
#include <ostraka/sharding/shape.hpp>
#include <string_view>

namespace ostraka::detail::math {

/// A function of elements: its name, linearity, kernels and gradient.
struct Function;

/// Throws `Error` if there is none of that name.
const Function& find_function(std::string_view name);

enum class Reduction { sum, mean, prod, max, min, argmax, argmin, norm, var };

/// An operand as its record sees it: a number, or the place of a tensor.
struct Slot {
  Slot() = default;
  template <ViewOrValue T>
  Slot(const T& /*tensor*/) {}
  template <Scalar T>
  Slot(const T& value) : is_number(true), number(value), type(element_type_of<T>) {}

  bool is_number = false;
  Multiplier number = 0;
  ElementType type{};
};

/// An argument that is one dim, or a braced list, vector, array or span of them.
class Dims {
 public:
  template <Integral T>
  Dims(T dim) : list_{dim} {}
  Dims(std::initializer_list<Integer> dims) : list_(dims) {}
  template <IntegerList List>
  Dims(const List& dims) : list_(dims) {}

  const std::vector<std::int64_t>& values() const { return list_.values(); }

 private:
  Shape list_;
};

OperationPtr elementwise_record(const Function& function, std::initializer_list<Slot> operands);
OperationPtr elementwise_record(const Function& function, std::span<const Slot> operands);
OperationPtr gelu_record(std::string_view approximate);
OperationPtr cast_record(ElementType type);

/// Without `dims`, over all of them.
OperationPtr reduction_record(Reduction reduction, const Dims* dims = nullptr, bool keepdim = false,
                              double correction = 1);
OperationPtr dot_record();
OperationPtr softmax_record(std::int64_t dim, bool logarithm);

bool all_close(const Execution& exec, const AnyShardedView& a, const AnyShardedView& b, double rtol,
               double atol);

}  // namespace ostraka::detail::math

namespace ostraka::detail {

/// A string literal as a template argument.
template <std::size_t Size>
struct FunctionName {
  constexpr FunctionName(const char (&literal)[Size]) {
    for (std::size_t i = 0; i < Size; ++i) text[i] = literal[i];
  }

  char text[Size]{};
};

/// Runs or records the function of that name, given `[exec,] operands... [, into]`.
template <FunctionName Name, class... Arguments>
Result<Arguments...> call_function(const Arguments&... arguments) {
  static const math::Function& function = math::find_function(Name.text);
  const auto slot_of = [](const auto& argument) -> math::Slot {
    if constexpr (math::Scalar<std::decay_t<decltype(argument)>>) {
      return argument;
    } else {
      return {};
    }
  };
  const math::Slot slots[]{slot_of(arguments)...};
  constexpr std::size_t first = (0 + ... + ExecutionSpace<Arguments>);
  constexpr std::size_t count = (0 + ... + math::Operand<Arguments>);
  return run_or_record(math::elementwise_record(function, std::span(slots + first, count)),
                       arguments...);
}

/// The same for a reduction, as `reduction_record` describes it.
template <class... Arguments>
Result<Arguments...> call_reduction(math::Reduction reduction, const math::Dims* dims, bool keepdim,
                                    const Arguments&... arguments) {
  return run_or_record(math::reduction_record(reduction, dims, keepdim), arguments...);
}

}  // namespace ostraka::detail

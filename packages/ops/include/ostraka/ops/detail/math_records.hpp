// The records behind elementwise operations and reductions.
#pragma once

#include <initializer_list>
#include <ostraka/ops/detail/typed_result.hpp>
#include <ostraka/sharding/shape.hpp>

namespace ostraka::detail::math {

/// A function of elements: its name, linearity, kernels and gradient.
struct Function;

namespace functions {
extern const Function add, sub, mul, div, pow, maximum, minimum, eq, ne, lt, le, gt, ge, where, neg,
    abs, exp, log, sqrt, tanh, relu, gelu;
}  // namespace functions

enum class Reduction { sum, mean, prod, max, min, argmax, argmin, norm };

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
OperationPtr cast_record(ElementType type);

/// Without `dims`, over all of them.
OperationPtr reduction_record(Reduction reduction, const Dims* dims = nullptr,
                              bool keepdim = false);
OperationPtr dot_record();
OperationPtr softmax_record(std::int64_t dim, bool logarithm);

bool all_close(const Execution& exec, const AnyShardedView& a, const AnyShardedView& b, double rtol,
               double atol);

}  // namespace ostraka::detail::math

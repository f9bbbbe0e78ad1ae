#pragma once

#include <memory>
#include <ostraka/ops/detail/dim_rule.hpp>
#include <ostraka/view/element_type.hpp>
#include <vector>

namespace ostraka::detail {

class Operation;

/// A tensor in a recorded program. Only its recorder knows what the number stands for.
struct Value {
  int id = -1;
};

/// What gradients are written on. It may record the operations or run them.
class Recorder {
 public:
  virtual ~Recorder() = default;

  virtual Extents shape(Value value) const = 0;
  virtual ElementType element_type(Value value) const = 0;

  virtual Value apply(std::shared_ptr<const Operation> operation,
                      const std::vector<Value>& inputs) = 0;

  // Replicated constants.
  virtual Value ones(const Extents& shape, ElementType type) = 0;
  virtual Value identity_matrix(std::int64_t extent, ElementType type) = 0;
};

}  // namespace ostraka::detail

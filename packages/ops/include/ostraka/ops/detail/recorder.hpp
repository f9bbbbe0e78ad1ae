#pragma once

#include <memory>
#include <ostraka/ops/detail/dim_rule.hpp>
#include <ostraka/ops/value.hpp>
#include <vector>

namespace ostraka::detail {

class Operation;

/// What gradients are written on. It may record the operations or run them.
class Recorder : public std::enable_shared_from_this<Recorder> {
 public:
  virtual ~Recorder() = default;

  /// The handle of one of its numbers. It owns the recorder, which must not keep it.
  Value value(int id);

  virtual Extents shape(int id) const = 0;
  virtual ElementType element_type(int id) const = 0;

  /// The inputs are its own.
  virtual Value apply(std::shared_ptr<const Operation> operation,
                      const std::vector<Value>& inputs) = 0;

  // Replicated constants.
  virtual Value ones(const Extents& shape, ElementType type) = 0;
  virtual Value identity_matrix(std::int64_t extent, ElementType type) = 0;
};

/// Applies the operation in its inputs' recorder. Throws `Error` unless they have one and the same.
Value record(std::shared_ptr<const Operation> operation, const std::vector<Value>& inputs);

}  // namespace ostraka::detail

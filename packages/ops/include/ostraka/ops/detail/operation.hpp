#pragma once

#include <memory>
#include <ostraka/ops/detail/call.hpp>
#include <ostraka/ops/detail/recorder.hpp>
#include <ostraka/view/detail/execution.hpp>
#include <span>
#include <string>

namespace ostraka::detail {

/// A change of sharding that a kernel makes by itself.
struct ImplicitMove {
  enum class Of { input, intermediate, result };

  Of of = Of::input;
  int input = 0;
  Sharding from;
  Sharding to;
  bool may_send = true;  ///< False if it is known to stay within each rank.
};

/// An operation planned for tensors of one form: mesh, shardings, element type and memory space.
/// It holds no Views, and may outlive Kokkos.
class Kernel {
 public:
  virtual ~Kernel() = default;

  virtual bool fits(const Call& call) const = 0;
  /// Throws `ShardingError` if the call has another form or is wrong. Local.
  virtual void check(const Call& call) const = 0;
  /// What an `ExplicitRedistribution` may forbid. The same on all ranks.
  virtual std::span<const ImplicitMove> implicit_moves() const = 0;
  /// Runs a call that has passed `check`. Returns the result if it allocated one. Collective.
  virtual AnyShardedView run(const Execution& exec, const Call& call) = 0;
  /// Sets aside the memory that such a call needs, and keeps it from call to call.
  virtual void reserve(const Call& call) = 0;

  /// About how many bytes the plan itself takes.
  virtual std::int64_t footprint() const = 0;
  virtual std::string explain() const = 0;
};

/// All that is known about an operation, in one place. It never changes.
class Operation {
 public:
  virtual ~Operation() = default;

  /// With every parameter, so that equal names mean equal operations.
  virtual std::string name() const = 0;

  /// Throws `ShardingError` for shapes that do not fit.
  virtual DimRule dim_rule(std::span<const Extents> input_shapes) const = 0;
  Extents result_shape(std::span<const Extents> input_shapes) const {
    return dim_rule(input_shapes).result_shape();
  }
  virtual Linearity linearity() const = 0;

  /// Plans from global facts, so a call that is wrong throws on every rank. Local.
  virtual std::unique_ptr<Kernel> kernel(const Call& call) const = 0;

  /// The gradient of one input, given the result's. For complex values these are the derivatives
  /// of a real loss by the real parts, plus i times those by the imaginary parts.
  virtual Value gradient(Recorder& recorder, std::span<const Value> inputs, Value result,
                         Value result_gradient, int input) const = 0;
};

}  // namespace ostraka::detail

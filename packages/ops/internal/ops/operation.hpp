#pragma once

#include <memory>
#include <optional>
#include <ostraka/comm/settings.hpp>
#include <ostraka/kernels/detail/execution.hpp>
#include <ostraka/ops/detail/call.hpp>
#include <ostraka/ops/detail/recorder.hpp>
#include <span>
#include <string>

namespace ostraka::detail {

/// A change of sharding that a kernel makes by itself.
struct ImplicitMove {
  /// `rows` are those of the first input that an index names. `control` is a few numbers by which a
  /// call is checked, and which no guard forbids.
  enum class Of { input, intermediate, statistics, rows, control, result };

  Of of = Of::input;
  int input = 0;
  Sharding from;
  Sharding to;
  bool may_send = true;  ///< False if it is known to stay within each rank.
  /// The bytes that travel for each element, counting repeats; 0 for those of the first input's.
  std::int64_t element_bytes = 0;
  /// If set, only a part of that change happens, and a rank receives about so many bytes at most.
  std::int64_t most_received = 0;
};

/// The work of a kernel's busiest rank, by the cost model.
struct Effort {
  double seconds = 0;
  double imbalance = 1;  ///< Over an even share.
  std::int64_t scratch_bytes = 0;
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

  /// Without its moves.
  virtual Effort effort(const CostModel& model) const = 0;
  /// About how many bytes the plan itself takes.
  virtual std::int64_t footprint() const = 0;
  virtual std::string explain() const = 0;
};

/// The global facts of a call.
struct Signature {
  std::vector<Extents> shapes() const;

  std::vector<Sharding> inputs;
  std::vector<ElementType> types;
  std::optional<Sharding> output;  ///< Where the result is wanted.
  const Settings* settings = nullptr;
  Space space = Space::host;
  MovePolicy policy{};
};

/// The shardings in which an operation takes its inputs and gives its result.
struct Shardings {
  std::vector<Sharding> inputs;
  Sharding result;
  /// What an operation that moves data by itself has planned on the way, for its piece kernel.
  std::shared_ptr<const void> plan{};
};

/// All that is known about an operation, in one place. It never changes.
class Operation {
 public:
  virtual ~Operation() = default;

  /// With every parameter, so that equal names mean equal operations.
  virtual std::string name() const = 0;
  /// Without the numbers that a kernel reads from `Call::operation`, so that they share a plan.
  virtual std::string plan_name() const { return name(); }
  /// All that a plan needs to know of those numbers. It serves only calls that are equal in this.
  virtual std::uint32_t number_classes() const { return 0; }
  /// What it adds to its result's fingerprint. No scalar operand's value counts.
  virtual Fingerprint fingerprint() const { return Fingerprint() + plan_name(); }

  /// Throws `ShardingError` for shapes that do not fit.
  virtual DimRule dim_rule(std::span<const Extents> input_shapes) const = 0;
  Extents result_shape(std::span<const Extents> input_shapes) const {
    return dim_rule(input_shapes).result_shape();
  }
  /// For a rank outside the mesh that has not been told the shapes.
  virtual int result_dims(std::span<const Extents> input_shapes) const;
  /// Throws `ShardingError` for types that do not fit. By default they must all be the same.
  virtual ElementType result_type(std::span<const ElementType> input_types) const;

  virtual Linearity linearity() const = 0;
  /// Whether the linearity covers this input as terms of `op`. By default: `sum` and `avg`, but not
  /// of 16-bit floats, whose terms would be rounded apart.
  virtual bool passes_terms(int input, ReduceOp op, std::span<const ElementType> input_types) const;

  /// By default, those that follow from the rule and the linearity in the least time.
  /// Needs neither MPI nor Kokkos.
  virtual Shardings shardings(const Signature& signature) const;
  /// Whether a call without `into` may return the first input's memory.
  virtual bool may_alias() const { return false; }

  /// Plans from global facts, so a call that is wrong throws on every rank. Local.
  virtual std::unique_ptr<Kernel> kernel(const Call& call) const = 0;

  /// The gradient of one input, given the result's, or an empty value if it is zero everywhere.
  /// For complex values these are the derivatives of a real loss by the real parts, plus i times
  /// those by the imaginary parts.
  virtual Value gradient(std::span<const Value> inputs, const Value& result,
                         const Value& result_gradient, int input) const = 0;
};

}  // namespace ostraka::detail

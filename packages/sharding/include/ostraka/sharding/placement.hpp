/// @file
/// All calls are local. Values that do not fit are a `ShardingError`, at the latest when a
/// `Sharding` is made of them.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <ostraka/sharding/reduce_op.hpp>
#include <ostraka/sharding/shape.hpp>
#include <string>
#include <vector>

namespace ostraka {

/// What one mesh axis does with a tensor. Made from the typed values below; a `Sharding` checks it.
class Placement {
 public:
  /// `R`, `S`, `S(d,balanced)`, `S(d,sizes=...)`, `SS`, `BC` and `P`, in that order.
  enum class Kind { replicate, shard, balanced, sizes, strided, block_cyclic, partial };

  /// `R`.
  Placement() = default;

  /// Which placement it is.
  Kind kind() const { return kind_; }
  /// Whether it is `R`.
  bool is_replicate() const { return kind_ == Kind::replicate; }
  /// Whether it is a `P`.
  bool is_partial() const { return kind_ == Kind::partial; }
  /// Whether it is an `S`, `SS` or `BC`.
  bool is_cut() const { return !is_replicate() && !is_partial(); }

  /// The dim that is cut. In a `Sharding`'s placements it is never negative.
  int dim() const { return dim_; }
  /// The same cut of another dim. `R` and `P` come back unchanged.
  Placement with_dim(detail::Integer dim) const;

  ReduceOp op() const { return op_; }                                ///< Of `P`.
  std::int64_t factor() const { return factor_; }                    ///< Of `SS`.
  std::int64_t block() const { return block_; }                      ///< Of `BC`.
  std::int64_t first() const { return first_; }                      ///< Of `BC`.
  const std::vector<std::int64_t>& sizes() const { return sizes_; }  ///< Of `S(d,sizes=...)`.

  friend bool operator==(const Placement&, const Placement&) = default;

 private:
  friend struct Shard;
  friend struct StridedShard;
  friend struct BlockCyclic;
  friend struct Partial;

  Placement(Kind kind, detail::Integer dim);

  Kind kind_ = Kind::replicate;
  int dim_ = 0;
  ReduceOp op_ = ReduceOp::sum;
  std::int64_t factor_ = 1;
  std::int64_t block_ = 1;
  std::int64_t first_ = 0;
  std::vector<std::int64_t> sizes_;
};

/// `R`.
struct Replicate : Placement {
  Replicate() = default;
};

/// Selects `S(d,balanced)`.
struct Balanced {};

/// `Shard{d}`, `Shard{d, Balanced{}}` or `Shard{d, {3, 0, 5}}`.
struct Shard : Placement {
  explicit Shard(detail::Integer dim);
  Shard(detail::Integer dim, Balanced);
  Shard(detail::Integer dim, const Shape& sizes);
};

/// `SS(d,f)`.
struct StridedShard : Placement {
  StridedShard(detail::Integer dim, detail::Integer factor);
};

/// `BC(d,b,first=k)`.
struct BlockCyclic : Placement {
  BlockCyclic(detail::Integer dim, detail::Integer block, detail::Integer first = 0);
};

/// `P(op)`.
struct Partial : Placement {
  explicit Partial(ReduceOp op = ReduceOp::sum);
};

/// "sum", "avg", "max", "min" or "prod".
std::string to_string(ReduceOp op);
/// The short form: "S(0)", "BC(1,32,first=1)", "P(sum)".
std::string to_string(const Placement& placement);
/// "S(0),R".
std::string to_string(const std::vector<Placement>& placements);
/// Writes what `to_string` gives.
std::ostream& operator<<(std::ostream& out, const Placement& placement);
std::ostream& operator<<(std::ostream& out, const std::vector<Placement>& placements);

}  // namespace ostraka

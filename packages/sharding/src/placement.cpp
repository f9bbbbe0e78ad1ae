#include <algorithm>
#include <limits>
#include <ostraka/sharding/placement.hpp>
#include <ostream>

namespace ostraka {
namespace {

/// A dim too large for an `int` must stay out of range rather than wrap into it.
int narrow_dim(detail::Integer dim) {
  constexpr std::int64_t largest = std::numeric_limits<int>::max();
  return static_cast<int>(std::clamp(dim.value, -largest, largest));
}

}  // namespace

Placement::Placement(Kind kind, detail::Integer dim) : kind_(kind), dim_(narrow_dim(dim)) {}

Placement Placement::with_dim(detail::Integer dim) const {
  Placement moved = *this;
  if (is_cut()) moved.dim_ = narrow_dim(dim);
  return moved;
}

Shard::Shard(detail::Integer dim) : Placement(Kind::shard, dim) {}

Shard::Shard(detail::Integer dim, Balanced /*tag*/) : Placement(Kind::balanced, dim) {}

Shard::Shard(detail::Integer dim, const Shape& sizes) : Placement(Kind::sizes, dim) {
  sizes_ = sizes.values();
}

StridedShard::StridedShard(detail::Integer dim, detail::Integer factor)
    : Placement(Kind::strided, dim) {
  factor_ = factor.value;
}

BlockCyclic::BlockCyclic(detail::Integer dim, detail::Integer block, detail::Integer first)
    : Placement(Kind::block_cyclic, dim) {
  block_ = block.value;
  first_ = first.value;
}

Partial::Partial(ReduceOp op) : Placement(Kind::partial, 0) { op_ = op; }

std::string to_string(ReduceOp op) {
  switch (op) {
    case ReduceOp::avg:
      return "avg";
    case ReduceOp::max:
      return "max";
    case ReduceOp::min:
      return "min";
    case ReduceOp::prod:
      return "prod";
    default:
      return "sum";
  }
}

std::string to_string(const Placement& placement) {
  using Kind = Placement::Kind;
  const std::string dim = std::to_string(placement.dim());
  switch (placement.kind()) {
    case Kind::shard:
      return "S(" + dim + ")";
    case Kind::balanced:
      return "S(" + dim + ",balanced)";
    case Kind::sizes: {
      std::string sizes;
      for (const std::int64_t size : placement.sizes()) {
        if (!sizes.empty()) sizes += ',';
        sizes += std::to_string(size);
      }
      return "S(" + dim + ",sizes=[" + sizes + "])";
    }
    case Kind::strided:
      return "SS(" + dim + "," + std::to_string(placement.factor()) + ")";
    case Kind::block_cyclic:
      return "BC(" + dim + "," + std::to_string(placement.block()) +
             (placement.first() != 0 ? ",first=" + std::to_string(placement.first()) : "") + ")";
    case Kind::partial:
      return "P(" + to_string(placement.op()) + ")";
    default:
      return "R";
  }
}

std::string to_string(const std::vector<Placement>& placements) {
  std::string text;
  for (const Placement& placement : placements) {
    if (!text.empty()) text += ',';
    text += to_string(placement);
  }
  return placements.empty() ? "()" : text;
}

std::ostream& operator<<(std::ostream& out, const Placement& placement) {
  return out << to_string(placement);
}

std::ostream& operator<<(std::ostream& out, const std::vector<Placement>& placements) {
  return out << to_string(placements);
}

}  // namespace ostraka

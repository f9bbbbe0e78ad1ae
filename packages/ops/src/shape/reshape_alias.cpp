#include <algorithm>

#include "reshape.hpp"

namespace ostraka::detail::shapes {
namespace {

/// Dims of extent 1 have no say in where elements lie; `extents` tells which those are.
std::optional<Piece> restride(const Piece& piece, std::span<const std::int64_t> extents,
                              const Reshaping& reshaping, const Sharding& to, int rank) {
  Piece result = with_extents_of(to, rank, piece);
  for (const Reshaping::Group& group : reshaping.groups) {
    std::int64_t stride = 1;
    std::optional<std::int64_t> next;
    for (int dim = group.from_end - 1; dim >= group.from; --dim) {
      if (extents[dim] == 1) continue;
      if (!next) stride = piece.strides[dim];
      if (next && *next != piece.strides[dim] && rank >= 0) return {};
      next = piece.strides[dim] * std::max<std::int64_t>(piece.extents[dim], 1);
    }
    for (int dim = group.to_end - 1; dim >= group.to; --dim) {
      result.strides[dim] = stride;
      stride *= std::max<std::int64_t>(result.extents[dim], 1);
    }
  }
  return result;
}

/// The first dim of its group that has more than one index, which it must have itself.
int leader_of(const Reshaping& reshaping, int dim) {
  int leader = reshaping.group_of(dim).from;
  while (reshaping.from[leader] == 1) ++leader;
  return leader;
}

/// The result's order, if the dims that merge follow each other in the piece's. It is a Kokkos
/// layout where it can be.
std::optional<Order> reshaped_order(const Piece& piece, const Reshaping& reshaping) {
  std::vector<int> levels;  // Of the dims that have a say.
  int previous = -1;
  for (int level = 0; level < piece.dims && product(reshaping.from) > 0; ++level) {
    const int dim = piece.order[level];
    if (reshaping.from[dim] == 1) continue;
    const Reshaping::Group& group = reshaping.group_of(dim);
    if (leader_of(reshaping, dim) == dim) {
      for (int to = group.to; to < group.to_end; ++to) {
        if (reshaping.to[to] != 1) levels.push_back(to);
      }
    } else if (previous < group.from || previous > dim) {
      return {};
    }
    previous = dim;
  }
  const int dims = static_cast<int>(reshaping.to.size());
  const bool is_right = std::ranges::is_sorted(levels);
  const bool is_left = std::ranges::is_sorted(levels, std::greater());
  if (is_left && (!is_right || is_column_major(piece))) return Order::left(dims);
  if (is_right) return Order::right(dims);
  for (int dim = dims - 1; dim >= 0; --dim) {
    if (reshaping.to[dim] == 1) levels.insert(levels.begin(), dim);
  }
  return Order(levels);
}

/// Whether some dim's cuts may leave all of it to one rank. The others' strides then say nothing of
/// that rank's.
bool has_lone_holder(const Sharding& sharding) {
  const ShardingState& state = state_of(sharding);
  for (int dim = 0; dim < state.dims(); ++dim) {
    if (!state.cuts[dim].empty() && state.largest_extent(dim) == state.shape[dim]) return true;
  }
  return false;
}

/// Whether dense strides in this order are the same on all ranks: only the slowest dim is cut.
bool has_common_strides(const Sharding& sharding, const Order& order) {
  const ShardingState& state = state_of(sharding);
  bool is_slowest = true;
  for (int level = 0; level < state.dims(); ++level) {
    if (!is_slowest && !state.cuts[order[level]].empty()) return false;
    is_slowest = is_slowest && state.shape[order[level]] == 1;
  }
  return true;
}

}  // namespace

std::optional<Piece> restrided(const Piece& piece, const Reshaping& reshaping, const Sharding& to,
                               int rank) {
  if (piece.elements() == 0) return with_extents_of(to, rank, piece);
  return restride(piece, piece.shape(), reshaping, to, rank);
}

std::optional<Piece> reshaped_alias(const Piece& piece, const Reshaping& reshaping,
                                    const Shardings& shardings, int rank, bool may_copy) {
  if (reshaping.from == reshaping.to) return piece;
  const std::optional<Order> order = reshaped_order(piece, reshaping);
  if (!order) return {};
  Piece dense = with_extents_of(shardings.result, rank, piece);
  dense.strided = false;
  dense.order = *order;
  dense.strides = dense_strides(*order, dense.extents);
  if (is_dense(piece) || shardings.result.elements() <= 1) return dense;

  bool merges = false;
  for (int dim = 0; dim < piece.dims; ++dim) {
    if (reshaping.from[dim] == 1 || leader_of(reshaping, dim) == dim) continue;
    merges = true;
    // A slice of a cut dim leaves gaps in some ranks' rows and none in others'.
    if (piece.strided && !state_of(shardings.inputs[0]).cuts[dim].empty()) return {};
  }
  if (merges && piece.strided && has_lone_holder(shardings.inputs[0])) return {};
  std::optional<Piece> strided = restride(piece, reshaping.from, reshaping, shardings.result, rank);
  if (!strided) return {};
  strided->strided = true;
  strided->order = *order;
  if (!merges || !may_copy) return strided;

  if (piece.strided && piece.memory->defaults_to_left) {
    dense.order = Order::left(dense.dims);
  } else {
    dense.order = Order::right(dense.dims);
  }
  if (piece.strided && !has_common_strides(shardings.result, dense.order)) return {};
  dense.strides = dense_strides(dense.order, dense.extents);
  for (int dim = 0; dim < dense.dims; ++dim) {
    if (reshaping.to[dim] != 1 && strided->strides[dim] != dense.strides[dim]) return {};
  }
  return dense;
}

}  // namespace ostraka::detail::shapes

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
      if (next && *next != piece.strides[dim] && piece.elements() > 0) return {};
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

/// The slowest and the fastest of some dims that have more than one index, or -1.
std::pair<int, int> outermost_dims(const Extents& shape, int first, int end) {
  std::pair ends(-1, -1);
  for (int dim = first; dim < end; ++dim) {
    if (shape[dim] != 1) ends = {ends.first < 0 ? dim : ends.first, dim};
  }
  return ends;
}

Adjacency reshaped_adjacency(const Adjacency& before, const Reshaping& reshaping) {
  std::array<int, max_dims> stride_of{};
  stride_of.fill(-1);
  std::array span_of = stride_of;
  for (const Reshaping::Group& group : reshaping.groups) {
    const auto [old_slowest, old_fastest] =
        outermost_dims(reshaping.from, group.from, group.from_end);
    const auto [slowest, fastest] = outermost_dims(reshaping.to, group.to, group.to_end);
    for (int dim = slowest; dim >= 0 && dim <= fastest; ++dim) {
      const bool is_broadcast = before.is_broadcast(old_slowest);
      if (dim == slowest || is_broadcast) span_of[dim] = old_slowest;
      if (dim == fastest || is_broadcast) stride_of[dim] = old_fastest;
    }
  }
  Adjacency after = before.renumbered(stride_of, span_of);
  for (const Reshaping::Group& group : reshaping.groups) {
    for (int dim = group.to, slower = -1; dim < group.to_end; ++dim) {
      if (reshaping.to[dim] == 1) continue;
      if (slower >= 0) after.join(slower, dim);
      slower = dim;
    }
  }
  return after;
}

}  // namespace

std::optional<Piece> restrided(const Piece& piece, const Reshaping& reshaping, const Sharding& to,
                               int rank) {
  if (piece.elements() == 0) return with_extents_of(to, rank, piece);
  return restride(piece, piece.shape(), reshaping, to, rank);
}

bool merges_only_adjacent(const Reshaping& reshaping, const Adjacency& adjacency) {
  if (product(reshaping.from) == 0) return true;
  for (const Reshaping::Group& group : reshaping.groups) {
    for (int dim = group.from, slower = -1; dim < group.from_end; ++dim) {
      if (reshaping.from[dim] == 1) continue;
      if (slower >= 0 && !adjacency.joins(slower, dim)) return false;
      slower = dim;
    }
  }
  return true;
}

std::optional<Piece> reshaped_alias(const Piece& piece, const Reshaping& reshaping,
                                    const Sharding& to, int rank) {
  if (reshaping.from == reshaping.to) return piece;
  const std::optional<Order> order = reshaped_order(piece, reshaping);
  if (is_dense(piece) || to.elements() <= 1) {
    if (!order) return {};
    Piece dense = with_extents_of(to, rank, piece);
    dense.strided = false;
    dense.order = *order;
    if (piece.strided) {  // Its order may come from this rank's strides.
      dense.order =
          piece.memory->defaults_to_left ? Order::left(to.dims()) : Order::right(to.dims());
    }
    dense.strides = dense_strides(dense.order, dense.extents);
    return dense;
  }
  std::optional<Piece> strided = restride(piece, reshaping.from, reshaping, to, rank);
  if (!strided) return {};
  strided->strided = true;
  strided->order = order.value_or(Order::right(to.dims()));
  if (piece.adjacency) strided->adjacency = reshaped_adjacency(*piece.adjacency, reshaping);
  return strided;
}

}  // namespace ostraka::detail::shapes

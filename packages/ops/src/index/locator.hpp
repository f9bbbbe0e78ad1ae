// An *item* is what one index stands for: a row of a *table*, or one element of it. Its *place* is
// its number among those of the rank that holds it. Gathers fetch items, and scatters add them.
#pragma once

#include <ostraka/view/detail/owners.hpp>

#include "call_work.hpp"
#include "view/rows/row_exchange.hpp"

namespace ostraka::detail::indexing {

struct Addressing {
  /// As an operation's name ends.
  std::string suffix() const {
    return "(" + std::to_string(dim) + ")" + (is_trusted ? " trusted" : "");
  }

  int dim;
  /// Whether an item's other indices are those of its own element, as for `take_along_dim`.
  bool by_element;
  bool is_trusted = false;  ///< Another operation made the indices, so they need no check.
};

/// Throws `ShardingError` unless it is `int32_t` or `int64_t`.
void require_index_type(ElementType type);

/// The global facts of a gather or a scatter.
struct Lookup {
  /// `items` is the sharding of a gather's result, or of a scatter's source. `dim` is not negative.
  Lookup(Addressing how, Sharding table, Sharding items, int index_dims, bool scatters);

  /// The table's piece, whose rows are its places.
  RowArray places_in(const Piece& piece) const;
  RowArray items_in(const Piece& piece) const;
  std::vector<ImplicitMove> exchanges(ElementType type) const;

  Addressing how;
  Sharding table, items;
  int first_item_dim, item_dims;
  DimSet aligned_dims = 0;  ///< Cut alike in both, so that a local index of one is the other's.
  /// Along these, each rank has all items, and scatters only those that it holds the place of.
  Axes filtering_axes = 0;
  Axes crossed_axes = 0;  ///< Along these, items travel.
};

/// Finds each item's place, and tells that to the rank that holds it.
class Locator {
 public:
  Locator(const Lookup& lookup, const PieceCall& call, bool is_kept);

  /// Collective. Throws `ShardingError` on all ranks for an index that is out of range.
  void locate(const Execution& exec, const Launcher& launcher, const Piece& index,
              const Piece& items);

  /// Of the items that are asked of this rank, by source; -1 for one that is left out.
  const std::int64_t* places() const { return places_; }
  std::int64_t count() const { return count_; }
  /// Null if every rank holds the places of its own items.
  RowExchange* exchange() { return lookup_.crossed_axes != 0 ? &exchange_ : nullptr; }

 private:
  const Lookup& lookup_;
  std::string name_;
  RowExchange exchange_;
  std::vector<std::int64_t> bounds_;
  Owners owners_;
  IndexMap item_map_;
  ScratchBuffer bounds_copy_, own_places_, asked_places_, stray_;
  const std::int64_t* places_ = nullptr;
  std::int64_t count_ = 0;
};

OperationPtr gather_operation(Addressing how);
/// Takes the table, the index and the items. Without `adds_to_table`, it starts from zeros.
OperationPtr scatter_operation(Addressing how, bool adds_to_table);

/// The labels of the table, the index and the items.
struct ItemRule {
  ItemRule(const Addressing& how, const Extents& table_shape, const Extents& index_shape);

  int dim;
  DimRule gather;  ///< Its result is the items.
};

}  // namespace ostraka::detail::indexing

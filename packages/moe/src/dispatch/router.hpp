#pragma once

#include "table_maker.hpp"
#include "view/rows/row_router.hpp"

namespace ostraka::detail::experts {

/// Turns the ranks' choices into batches, by telling each to the rank of its expert.
class Router {
 public:
  explicit Router(std::shared_ptr<const DispatchForm> form);
  Router(const Router&) = delete;
  Router& operator=(const Router&) = delete;

  /// No move may be reading the batch. A fault of any rank is thrown before it is changed.
  void route(const Execution& exec, const Matrix& experts, const Matrix& weights,
             BatchState& batch);

 private:
  /// What goes to one rank.
  struct Destination {
    int holder;
    Index visits;
    Index choices;
  };

  void check(const Matrix& experts, const Matrix& weights, const BatchState& batch) const;
  void list_destinations(std::span<const KeyRun> runs);
  void write_choices(SparseExchange& exchange, const Choice* messages);
  void list_ranks(BatchState& batch, const Choice* arrived) const;

  std::shared_ptr<const DispatchForm> form_;
  RowRouter router_;
  TableMaker tables_;
  std::vector<Destination> destinations_;  ///< Those that get a choice, and this rank, ascending.
};

}  // namespace ostraka::detail::experts

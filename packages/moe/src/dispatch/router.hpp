#pragma once

#include "batch_state.hpp"
#include "byte_exchange.hpp"
#include "engine/kernel_queue.hpp"

namespace ostraka::detail::experts {

/// Turns the ranks' choices into batches, in two rounds: counts, then indices and weights.
class Router : public std::enable_shared_from_this<Router> {
 public:
  explicit Router(std::shared_ptr<const DispatchForm> form);
  Router(const Router&) = delete;
  Router& operator=(const Router&) = delete;

  /// No move may be reading the batch. A fault of any rank is thrown before it is changed.
  void route(const Execution& exec, const Matrix& experts, const Matrix& weights,
             BatchState& batch);

 private:
  /// What one rank tells another in the first round.
  struct Counts {
    std::uint64_t form_hash;  ///< Zero from a rank that has a fault.
    std::uint32_t serial;
    Index visits;
    std::int64_t choices;
  };

  /// What goes to one rank, so far.
  struct Cursor {
    /// Counts a choice, and says whether it is its token's first.
    bool add(std::int64_t token) {
      const bool is_first = std::exchange(last_token, token) != token;
      visits += is_first;
      ++choices;
      return is_first;
    }

    std::int64_t last_token = -1;
    Index visits = 0;
    std::int64_t choices = 0;
  };

  void check(const Matrix& experts, const Matrix& weights, const BatchState& batch) const;
  void read(const Execution& exec, const Matrix& experts, const Matrix& weights);
  void count();
  void exchange_counts(const std::exception_ptr& fault);
  void exchange_choices(BatchState& batch);
  void sort_choices(BatchState& batch, Choice* outgoing);

  std::shared_ptr<const DispatchForm> form_;
  std::uint64_t form_hash_;
  std::uint32_t serial_ = 0;
  ByteExchange exchange_;
  KernelQueue kernels_;
  Tile any_routing_;  ///< A call's routing is a window of it.

  GrowingBuffer expert_memory_{memory_of<PinnedSpace>()};
  GrowingBuffer weight_memory_{memory_of<PinnedSpace>()};
  GrowingBuffer outgoing_{memory_of(Space::host)};
  GrowingBuffer incoming_{memory_of(Space::host)};

  // The current call.
  std::int64_t tokens_ = 0;
  std::int64_t* experts_ = nullptr;
  double* weights_ = nullptr;
  std::vector<Counts> told_;  ///< By rank, as are the next two.
  std::vector<Counts> heard_;
  std::vector<Cursor> cursors_;
  std::vector<std::int64_t> token_parcels_;
};

}  // namespace ostraka::detail::experts

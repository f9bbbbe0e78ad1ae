/// @file
/// `route` and the moves are collective; the other calls are local. Options or Views that do not
/// fit are a `ShardingError`.
#pragma once

#include <optional>
#include <ostraka/comm/mesh.hpp>
#include <ostraka/moe/routing.hpp>
#include <ostraka/view/request.hpp>
#include <string_view>
#include <vector>

namespace ostraka {
namespace detail {

struct DispatcherState;
enum class TokenMove { dispatch, combine, dispatch_adjoint, combine_adjoint };

/// The Views of one move, whichever way it goes.
struct TokenCall {
  TokenMove move;
  const Matrix& tokens;
  const Matrix& rows;
  const Matrix* combined_rows = nullptr;  ///< Set for `combine_adjoint` alone, as is the next.
  const Matrix* d_weights = nullptr;
};

}  // namespace detail

/// The same on all ranks of the group.
struct DispatchOptions {
  int experts = 0;         ///< Of all ranks together.
  std::int64_t width = 0;  ///< The elements of a token.
  int k = 1;               ///< The choices of a token.
  /// `float`, `double`, `float16` or `bfloat16`. The last two are summed in `float`.
  ElementType type = element_type_of<float>;
  /// The most tokens that any rank routes at once. With it, buffers are made for the worst routing
  /// and, on up to 64 ranks, changing counts allocate nothing; without it, they grow as needed.
  std::optional<std::int64_t> max_tokens{};
  /// Each expert's rank in the group. Empty, the experts are dealt as `S(0)` deals them.
  std::vector<int> expert_ranks{};
};

/// Sends tokens to their experts' ranks and brings the weighted results back, and likewise their
/// gradients. A token crosses to a rank once and comes back once, however many of its experts live
/// there. Sums have a fixed order. Copies share one state.
///
/// `route` and the four moves are collective over the group, whose ranks may hold different numbers
/// of tokens, or none. Ranks outside the mesh return at once, with no tokens and no rows.
///
/// The moves take Kokkos Views of two dims, with any strides, of `options.type`, all in host or all
/// in device memory (the same on every rank). Those called `tokens` are (batch.tokens(), width).
/// Those called `rows` are (batch.rows() or more, width); the further rows are left alone. Each
/// move has a `start_` form: until its request has finished, leave the targets alone and do not
/// write the sources. Any number of requests may be open.
class Dispatcher {
  using Matrix = detail::Matrix;
  using Move = detail::TokenMove;

 public:
  /// No dispatcher yet: every call but assignment throws.
  Dispatcher() = default;
  /// The experts live on all ranks of `group`, which may come from `Mesh::along`. Local.
  Dispatcher(const Mesh& group, const DispatchOptions& options);
  /// The experts live on the ranks along one axis.
  Dispatcher(const Mesh& mesh, std::string_view axis, const DispatchOptions& options)
      : Dispatcher(mesh.along(axis), options) {}

  /// This rank's experts, in ascending order.
  const std::vector<int>& local_experts() const;
  /// The most rows that this rank can get. Throws `Error` without `max_tokens`.
  std::int64_t max_rows() const;

  /// A batch of no tokens, with room for any routing within `max_tokens`. Local.
  RoutedBatch make_batch() const;

  /// Exchanges the indices and weights, and puts the outcome in place of what `batch` held. The
  /// host waits for `exec` and for the group. One rank's fault (an expert out of range, Views that
  /// do not fit, more than `max_tokens`) is thrown on all of them, and leaves `batch` as it was.
  template <detail::ExecutionSpace Exec>
  void route(const Exec& exec, const Routing& routing, RoutedBatch& batch) const {
    route_into(exec, routing, batch);
  }
  void route(const Routing& routing, RoutedBatch& batch) const { route_into({}, routing, batch); }
  /// The same, into a new batch.
  RoutedBatch route(const Routing& routing) const;

  /// Each row becomes a copy of its token.
  template <detail::ExecutionSpace Exec>
  void dispatch(const Exec& exec, const RoutedBatch& batch, const Matrix& tokens,
                const Matrix& rows) const {
    run(exec, batch, {Move::dispatch, tokens, rows});
  }
  void dispatch(const RoutedBatch& batch, const Matrix& tokens, const Matrix& rows) const {
    run({}, batch, {Move::dispatch, tokens, rows});
  }
  /// Starts `dispatch`.
  template <detail::ExecutionSpace Exec>
  Request start_dispatch(const Exec& exec, const RoutedBatch& batch, const Matrix& tokens,
                         const Matrix& rows) const {
    return start(exec, batch, {Move::dispatch, tokens, rows});
  }

  /// Each token becomes the sum of its rows times their weights: zero if all were dropped.
  template <detail::ExecutionSpace Exec>
  void combine(const Exec& exec, const RoutedBatch& batch, const Matrix& rows,
               const Matrix& tokens) const {
    run(exec, batch, {Move::combine, tokens, rows});
  }
  void combine(const RoutedBatch& batch, const Matrix& rows, const Matrix& tokens) const {
    run({}, batch, {Move::combine, tokens, rows});
  }
  /// Starts `combine`.
  template <detail::ExecutionSpace Exec>
  Request start_combine(const Exec& exec, const RoutedBatch& batch, const Matrix& rows,
                        const Matrix& tokens) const {
    return start(exec, batch, {Move::combine, tokens, rows});
  }

  /// Each token's gradient becomes the sum of its rows' gradients.
  template <detail::ExecutionSpace Exec>
  void dispatch_adjoint(const Exec& exec, const RoutedBatch& batch, const Matrix& d_rows,
                        const Matrix& d_tokens) const {
    run(exec, batch, {Move::dispatch_adjoint, d_tokens, d_rows});
  }
  void dispatch_adjoint(const RoutedBatch& batch, const Matrix& d_rows,
                        const Matrix& d_tokens) const {
    run({}, batch, {Move::dispatch_adjoint, d_tokens, d_rows});
  }
  /// Starts `dispatch_adjoint`.
  template <detail::ExecutionSpace Exec>
  Request start_dispatch_adjoint(const Exec& exec, const RoutedBatch& batch, const Matrix& d_rows,
                                 const Matrix& d_tokens) const {
    return start(exec, batch, {Move::dispatch_adjoint, d_tokens, d_rows});
  }

  /// Each row's gradient becomes its weight times its token's gradient. Each weight's gradient
  /// becomes the dot product of its token's gradient and its row in `rows`, which `combine` read;
  /// zero for a dropped choice. `d_weights` is (batch.tokens(), k), of any of the four types.
  /// `d_rows` may be `rows` itself.
  template <detail::ExecutionSpace Exec>
  void combine_adjoint(const Exec& exec, const RoutedBatch& batch, const Matrix& d_tokens,
                       const Matrix& rows, const Matrix& d_rows, const Matrix& d_weights) const {
    run(exec, batch, {Move::combine_adjoint, d_tokens, d_rows, &rows, &d_weights});
  }
  void combine_adjoint(const RoutedBatch& batch, const Matrix& d_tokens, const Matrix& rows,
                       const Matrix& d_rows, const Matrix& d_weights) const {
    run({}, batch, {Move::combine_adjoint, d_tokens, d_rows, &rows, &d_weights});
  }
  /// Starts `combine_adjoint`.
  template <detail::ExecutionSpace Exec>
  Request start_combine_adjoint(const Exec& exec, const RoutedBatch& batch, const Matrix& d_tokens,
                                const Matrix& rows, const Matrix& d_rows,
                                const Matrix& d_weights) const {
    return start(exec, batch, {Move::combine_adjoint, d_tokens, d_rows, &rows, &d_weights});
  }

 private:
  void route_into(const detail::Execution& exec, const Routing& routing, RoutedBatch& batch) const;
  void run(const detail::Execution& exec, const RoutedBatch& batch,
           const detail::TokenCall& call) const;
  Request start(const detail::Execution& exec, const RoutedBatch& batch,
                const detail::TokenCall& call) const;

  std::shared_ptr<detail::DispatcherState> state_;
};

}  // namespace ostraka

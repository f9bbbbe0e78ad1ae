#pragma once

#include <initializer_list>
#include <memory>
#include <optional>
#include <ostraka/plan/options.hpp>
#include <ostraka/view/request.hpp>
#include <ostraka/view/sharded_view.hpp>
#include <span>
#include <string>
#include <vector>

namespace ostraka {

struct RedistributionOptions {
  Strategy strategy = Strategy::automatic;
  std::optional<CostModel> cost_model{};  ///< Unset, that of the mesh's settings.
};

/// An argument that is one sharded View, a braced list of them, or a vector, array or span.
class Fields {
 public:
  Fields(const AnyShardedView& view) : first_(&view), size_(1) {}
  Fields(std::initializer_list<AnyShardedView> views)
      : Fields(std::span<const AnyShardedView>(views.begin(), views.size())) {}
  template <class List>
  requires std::is_base_of_v<AnyShardedView, typename List::value_type> Fields(const List& views)
      : first_(views.data()), size_(static_cast<int>(views.size())) {
    stride_ = sizeof(typename List::value_type);
  }

  int size() const { return size_; }
  const AnyShardedView& operator[](int field) const {
    return *reinterpret_cast<const AnyShardedView*>(reinterpret_cast<const char*>(first_) +
                                                    field * stride_);
  }

 private:
  const AnyShardedView* first_;
  int size_;
  std::ptrdiff_t stride_ = sizeof(AnyShardedView);
};

/// A persistent plan for moves between two shardings. It holds no Views, and running it allocates
/// nothing. Copies share one plan.
class Redistribution {
 public:
  /// No plan yet: every call but assignment throws.
  Redistribution() = default;
  /// Plans for Views with the meshes, shardings, element types and memory spaces of these. Local.
  Redistribution(const AnyShardedView& source, const AnyShardedView& target,
                 const RedistributionOptions& options = {});

  /// Moves each source into its target; several fields share their messages.
  /// Collective over the members of both meshes.
  template <detail::ExecutionSpace Exec>
  void operator()(const Exec& exec, const Fields& sources, const Fields& targets) const {
    run(exec, sources, targets);
  }
  void operator()(const Fields& sources, const Fields& targets) const { run({}, sources, targets); }

  /// Starts the move. Until the request has finished, leave the targets alone, do not write the
  /// sources, and do not use this plan again.
  template <detail::ExecutionSpace Exec>
  Request start(const Exec& exec, const Fields& sources, const Fields& targets) const {
    return begin(exec, sources, targets);
  }
  Request start(const Fields& sources, const Fields& targets) const {
    return begin({}, sources, targets);
  }

  /// The plan that moves a gradient back: from `to()` to `from()`, with `R` in place of each `P`.
  /// It also takes gradients that are `P` where it has `R`, and reduces them or keeps them `P`.
  Redistribution adjoint() const;

  const Sharding& from() const;
  const Sharding& to() const;

  /// This rank's steps, traffic and extra memory, for people.
  std::string explain() const;

 private:
  struct State;

  State& state() const;
  std::shared_ptr<detail::Move> launch(const detail::Execution& exec, const Fields& sources,
                                       const Fields& targets, bool overlapped) const;
  void run(const detail::Execution& exec, const Fields& sources, const Fields& targets) const;
  Request begin(const detail::Execution& exec, const Fields& sources, const Fields& targets) const;

  std::shared_ptr<State> state_;
};

}  // namespace ostraka

/// @file
/// Running or starting a move is collective; the other calls are local. Views that do not fit each
/// other or the plan are a `ShardingError`.
#pragma once

#include <initializer_list>
#include <memory>
#include <optional>
#include <ostraka/plan/options.hpp>
#include <ostraka/view/boxed_view.hpp>
#include <ostraka/view/request.hpp>
#include <ostraka/view/sharded_view.hpp>
#include <span>
#include <string>
#include <vector>

namespace ostraka {

/// How a move is planned.
struct RedistributionOptions {
  Strategy strategy = Strategy::automatic;  ///< Direct, staged, or the quicker one.
  std::optional<CostModel> cost_model{};    ///< Unset, that of the mesh's settings.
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

  /// The number of Views.
  int size() const { return size_; }
  /// One of them. The number is not checked.
  const AnyShardedView& operator[](int field) const {
    return *reinterpret_cast<const AnyShardedView*>(reinterpret_cast<const char*>(first_) +
                                                    field * stride_);
  }

 protected:
  Fields(const AnyShardedView* first, std::size_t size, std::ptrdiff_t stride)
      : first_(first), size_(static_cast<int>(size)), stride_(stride) {}

 private:
  const AnyShardedView* first_;
  int size_;
  std::ptrdiff_t stride_ = sizeof(AnyShardedView);
};

namespace detail {

/// `Fields`, or the same forms of a kind of View that must not pass for a sharded one elsewhere.
template <class Other>
class FieldsOr : public Fields {
 public:
  FieldsOr() : Fields(nullptr, 0, 0) {}
  FieldsOr(std::initializer_list<AnyShardedView> views) : Fields(views) {}
  template <class Argument>
  requires std::is_convertible_v<const Argument&, Fields> FieldsOr(const Argument& views)
      : Fields(views) {}

  FieldsOr(const Other& view) : Fields(view.tensor_) {}
  FieldsOr(std::initializer_list<Other> views)
      : FieldsOr(std::span<const Other>(views.begin(), views.size())) {}
  template <class List>
  requires std::is_base_of_v<Other, typename List::value_type> FieldsOr(const List& views)
      : Fields(views.empty() ? nullptr : &static_cast<const Other&>(views[0]).tensor_, views.size(),
               sizeof(typename List::value_type)) {}
};

/// One end of a move: `Fields`, or as many `BoxedView`s.
using MoveFields = FieldsOr<BoxedView>;

}  // namespace detail

/// A persistent plan for moves between two shardings. It holds no Views, and running it allocates
/// nothing. Copies share one plan.
class Redistribution {
 public:
  /// No plan yet: every call but assignment throws.
  Redistribution() = default;
  /// Plans for Views with the meshes, shardings, element types and memory spaces of these. Local.
  Redistribution(const AnyShardedView& source, const AnyShardedView& target,
                 const RedistributionOptions& options = {});
  /// The same where an end is a `BoxedView`.
  Redistribution(const detail::MoveFields& source, const detail::MoveFields& target,
                 const RedistributionOptions& options = {});

  /// Moves each source into its target; several fields share their messages.
  /// Collective over the members of both meshes.
  template <detail::ExecutionSpace Exec>
  void operator()(const Exec& exec, const detail::MoveFields& sources,
                  const detail::MoveFields& targets) const {
    run(exec, sources, targets);
  }
  void operator()(const detail::MoveFields& sources, const detail::MoveFields& targets) const {
    run({}, sources, targets);
  }

  /// Starts the move. Until the request has finished, leave the targets alone, do not write the
  /// sources, and do not use this plan again.
  template <detail::ExecutionSpace Exec>
  Request start(const Exec& exec, const detail::MoveFields& sources,
                const detail::MoveFields& targets) const {
    return begin(exec, sources, targets);
  }
  Request start(const detail::MoveFields& sources, const detail::MoveFields& targets) const {
    return begin({}, sources, targets);
  }

  /// The plan that moves a gradient back: from `to()` to `from()`, with `R` in place of each `P`.
  /// It also takes gradients that are `P` where it has `R`, and reduces them or keeps them `P`.
  Redistribution adjoint() const;

  /// The source's sharding. Throws for an end that is a `BoxedView`.
  const Sharding& from() const;
  /// The target's sharding. Throws for an end that is a `BoxedView`.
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

#pragma once

#include "staging.hpp"
#include "stand_in.hpp"
#include "view/copier.hpp"
#include "view/engine/move.hpp"

namespace ostraka::detail::fft {

/// What the two directions of a plan share.
struct Resources {
  Resources(ElementType complex, Space space, bool is_on_device);

  std::int64_t scratch_bytes() const;
  /// Waits until no kernel uses the memory.
  void release(const Execution& exec);

  bool on_device;
  LocalFft local;
  ScratchBuffer scratch, spare;
  ScratchBuffer aside;       ///< For a source that the target overlaps.
  ScratchBuffer mode_order;  ///< A device's copy of `ModeSlices::order`.
  Copier copier;
  int last_slot = -1;  ///< Of the instance that has used them last.
};

class ModeSlices;

/// One member's part in a route. Between calls it holds no Views, and a mesh only if `is_kept`.
class Pipeline {
 public:
  Pipeline(Transform transform, ElementType complex, Route route, const Tensor& source,
           const Tensor& target, bool is_kept);
  ~Pipeline();

  /// After it, a run on Views with these strides allocates nothing.
  void reserve(Resources& resources, const AnyShardedView& source, const AnyShardedView& target);
  /// Collective.
  void run(const Execution& exec, Resources& resources, const AnyShardedView& source,
           const AnyShardedView& target);

  std::string explain(bool is_slice = false) const;

  // The steps of those two calls, for a caller that has memory to give.
  struct Needs {
    std::int64_t scratch = 0, spare = 0;
  };
  /// Returns the bytes that stages need, if they may also borrow `room` bytes of the target.
  Needs lay_out(const Piece& source, std::int64_t room);
  void place(LocalFft& local, const Piece& source, const Piece& target, std::byte* scratch,
             std::byte* spare);
  void run_placed(const Execution& exec, LocalFft& local, const AnyShardedView& source,
                  const AnyShardedView& target);

 private:
  struct Panel {
    std::int64_t first = 0, length = 0;
    StandIn from, to;
    std::shared_ptr<Move> move;  ///< Null if this rank's panel is empty.
  };
  struct Stop {
    DimArray extents{};         ///< Of this rank's complex piece.
    std::vector<Panel> panels;  ///< That leave it.
    // Of the current call.
    Array work{};
    Order order{};
    bool borrows = false;
  };

  bool is_last(std::size_t stage) const { return stage + 1 == stops_.size(); }
  const Panels& ring_of(std::size_t stage) const {
    return staging_[stage - (stage > 0 ? 1 : 0)].leaving;
  }
  void plan_move(std::size_t stage, const Tensor& source, const Tensor& target);
  std::int64_t lay_out_stage(std::size_t stage, const Piece& source);
  Array work_of(std::size_t stage, const Panels& panels, const Panel* panel, bool is_real) const;
  LocalFft::Job job_of(std::size_t stage, const Panels& panels, const Panel* panel) const;
  template <class Transforms, class Start, class Wait>
  void walk(const Transforms& transform, const Start& start, const Wait& wait);
  void start(const Execution& exec, std::size_t stage, Panel& panel, const AnyShardedView& source,
             const AnyShardedView& target);
  void let_go();

  Transform transform_;
  ElementType complex_;
  Route route_;
  std::unique_ptr<ModeSlices> slices_;  ///< If set, they take the place of the first move.
  std::vector<Staging> staging_;
  std::vector<Stop> stops_;
  bool is_kept_;
  Array source_{}, target_{};  ///< Of the current call.
  const std::int32_t* mode_order_ = nullptr;
  bool sets_source_aside_ = false;
};

}  // namespace ostraka::detail::fft

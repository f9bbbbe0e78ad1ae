// A real target is a little too small to hold a complex stage. So the stages that come before the
// real dim's take a slice of its modes at a time, and the target holds those.
#pragma once

#include "pipeline.hpp"

namespace ostraka::detail::fft {

/// A slice is one range of every rank's own modes, so that all ranks are busy with it; those that
/// have fewer add zeros. The slices land end to end, and `order` finds each mode among them.
class ModeSlices {
 public:
  /// Takes those stages out of the route, and leaves the source in their place. Returns null, from
  /// global facts, where slices are not needed or would be too small to send.
  static std::unique_ptr<ModeSlices> take_from(Route& route, const Transform& transform,
                                               ElementType complex, const Tensor& source,
                                               bool is_kept);

  /// The extent of the real dim once all have landed.
  std::int64_t landed_modes() const {
    return parts_ * (slices_.back().first + slices_.back().length);
  }
  /// Empty if the modes land in their own order.
  const std::vector<std::int32_t>& order() const { return order_; }

  /// Returns the bytes that `place` needs.
  std::int64_t lay_out(const Piece& source);
  void place(LocalFft& local, const Tensor& source, std::byte* memory, const Array& landing,
             const Order& landing_order);
  /// Collective.
  void run(const Execution& exec, Resources& resources, const Tensor& source);

  std::string explain() const;

 private:
  struct Slice {
    std::int64_t first, length;  ///< Among a rank's own modes.
    StandIn from{}, to{};
    std::unique_ptr<Pipeline> pipeline{};
  };

  bool is_padded(const Slice& slice, const Piece& source) const {
    return slice.first + slice.length > source.extents[dim_];
  }
  void let_go(const Slice& slice) const;
  void find_order(const Sharding& source);

  int dim_ = 0;
  int parts_ = 1;  ///< Into which the source cuts the modes.
  bool is_kept_ = false;
  std::vector<Slice> slices_;
  std::vector<std::int32_t> order_;
  // Of the current call.
  std::int64_t padded_bytes_ = 0;
  Pipeline::Needs needs_;
};

}  // namespace ostraka::detail::fft

// Transforms within one rank's memory, of any strides. Blocks of lines are gathered for the
// library, unless they lie as it takes them.
#pragma once

#include <map>

#include "kernels/memory/scratch_buffer.hpp"
#include "kernels/rows/row_array.hpp"
#include "transform.hpp"

namespace ostraka::detail::fft {

struct Array {
  Array from(int dim, std::int64_t index) const { return {data + index * strides[dim], strides}; }

  std::byte* data = nullptr;
  DimArray strides{};  ///< In bytes.
};

/// One dim's lines, at one end of a pass over them.
struct Lines {
  std::byte* data;
  Spacing starts;
  std::int64_t stride, length, element_bytes;
  const std::int32_t* order = nullptr;  ///< Where along a line each element lies, if not in turn.

  OSTRAKA_INLINE std::int64_t offset_of(std::int64_t element) const {
    return (order != nullptr ? order[element] : element) * stride;
  }
};

/// The transform of one dim. Its ends are the same lines, or are apart.
struct LinePass {
  LineShape shape;
  const LinePlan* plan;
  std::int64_t count;
  std::int64_t block;  ///< The lines that are gathered at once.
  Lines from, to;
  double scale;
};

// Each takes a buffer of `block + shape.lines` lines, and a cache line more.
void run_on_host(const LinePass& pass, std::int64_t first, std::int64_t last, std::byte* buffer);
void run_on_device(const Launcher& launcher, const LinePass& pass, std::byte* buffer);

class LocalFft {
 public:
  struct Job {
    const Transform& transform;
    DimSet dims;
    double scale;
    DimArray extents;  ///< Of the complex side.
    /// The first dim reads `input`, the last one writes `output`, and all else is in `work`, which
    /// is complex. Any two hold each line in the same memory, or are apart.
    Array input, work, output;
    const std::int32_t* mode_order;  ///< The `Lines::order` of the modes that become real.
  };

  LocalFft(ElementType complex, Space space, bool on_device)
      : complex_(complex), on_device_(on_device), buffer_(memory_of(space), "ostraka::fft") {}

  /// Must come before `run`, which allocates nothing.
  void prepare(const Job& job);
  void run(const Launcher& launcher, const Job& job);

  bool on_device() const { return on_device_; }
  std::int64_t bytes() const { return buffer_.buffer() ? buffer_.buffer()->bytes() : 0; }
  /// Frees all but the small plans.
  void release();

 private:
  /// Calls `visit(pass)` for each dim in turn.
  template <class Visit>
  void for_each_pass(const Job& job, const Visit& visit);
  LinePass make_pass(const Job& job, int dim, const Array& from, const Array& to, double scale);

  ElementType complex_;
  bool on_device_;
  std::map<LineShape, std::unique_ptr<LinePlan>> plans_;
  ScratchBuffer buffer_;
  std::int64_t thread_bytes_ = 0;
};

}  // namespace ostraka::detail::fft

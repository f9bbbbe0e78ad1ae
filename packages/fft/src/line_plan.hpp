// The seam to the libraries: transforms of contiguous lines, unscaled.
#pragma once

#include <compare>
#include <memory>

#include "kernels/launch/launcher.hpp"

namespace ostraka::detail::fft {

enum class Kind { forward, backward, from_real, to_real };

struct LineShape {
  bool is_real() const { return kind == Kind::from_real || kind == Kind::to_real; }
  std::int64_t complex_length() const { return is_real() ? length / 2 + 1 : length; }
  std::int64_t pitch_bytes() const { return pitch * complex_bytes; }
  /// In the elements of either side.
  std::int64_t input_pitch() const { return kind == Kind::from_real ? 2 * pitch : pitch; }
  std::int64_t output_pitch() const { return kind == Kind::to_real ? 2 * pitch : pitch; }

  friend auto operator<=>(const LineShape&, const LineShape&) = default;

  Kind kind = Kind::forward;
  int complex_bytes = 16;
  std::int64_t length = 1;
  std::int64_t lines = 1;
  std::int64_t pitch = 1;  ///< From line to line on both sides, in complex elements.
};

/// Both ends of a run start at a multiple of this.
inline constexpr std::uintptr_t line_alignment = 16;

class LinePlan {
 public:
  virtual ~LinePlan() = default;
  /// The two ends are apart, but for complex lines on a device, where they may be the same.
  /// `to_real` spoils its input, and under HIP any may.
  virtual void run(const Launcher& launcher, std::byte* from, std::byte* to) const = 0;
};

/// These throw `Error`, with what to install, if there is no library.
void require_host_library();
void require_device_library();

std::unique_ptr<LinePlan> host_line_plan(const LineShape& shape);
std::unique_ptr<LinePlan> device_line_plan(const LineShape& shape);

}  // namespace ostraka::detail::fft

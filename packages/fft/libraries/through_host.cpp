// For a device without a library of its own.
#include "kernels/memory/scratch_buffer.hpp"
#include "line_plan.hpp"

namespace ostraka::detail::fft {
namespace {

class PlanThroughHost final : public LinePlan {
 public:
  explicit PlanThroughHost(const LineShape& shape)
      : plan_(host_line_plan(shape)), bytes_(shape.lines * shape.pitch_bytes()) {
    room();
  }

  void run(const Launcher& launcher, std::byte* from, std::byte* to) const override {
    std::byte *const input = room(), *const output = input + padded_bytes();
    launcher.copy(input, from, bytes_, Space::device);
    fence(launcher.device());
    plan_->run({}, input, output);
    launcher.copy(to, output, bytes_);
    fence(launcher.device());
  }

 private:
  std::int64_t padded_bytes() const { return (bytes_ + 63) / 64 * 64; }
  std::byte* room() const {
    static auto* const shared = new ScratchBuffer(memory_of<PinnedSpace>(), "ostraka::fft");
    return shared->reserve(2 * padded_bytes());
  }

  std::unique_ptr<LinePlan> plan_;
  std::int64_t bytes_;
};

}  // namespace

void require_device_library() { require_host_library(); }

std::unique_ptr<LinePlan> device_line_plan(const LineShape& shape) {
  return std::make_unique<PlanThroughHost>(shape);
}

}  // namespace ostraka::detail::fft

// The two differ in their names alone.
#include <ostraka/sharding/error.hpp>

#include "line_plan.hpp"

#ifdef KOKKOS_ENABLE_HIP
#include <hipfft/hipfft.h>
#define OSTRAKA_FFT(name) hipfft##name
#define OSTRAKA_FFT_CONSTANT(name) HIPFFT_##name
#define OSTRAKA_FFT_BACKWARD HIPFFT_BACKWARD
#define OSTRAKA_FFT_STREAM hip_stream
#else
#include <cufft.h>
#define OSTRAKA_FFT(name) cufft##name
#define OSTRAKA_FFT_CONSTANT(name) CUFFT_##name
#define OSTRAKA_FFT_BACKWARD CUFFT_INVERSE
#define OSTRAKA_FFT_STREAM cuda_stream
#endif

namespace ostraka::detail::fft {
namespace {

void check_vendor(OSTRAKA_FFT(Result) status) {
  if (status == OSTRAKA_FFT_CONSTANT(SUCCESS)) return;
  if (status == OSTRAKA_FFT_CONSTANT(ALLOC_FAILED))
    throw Error("the device's FFT library is out of memory; use more ranks");
  throw Error("the device's FFT library failed with status " + std::to_string(int(status)));
}

class VendorPlan final : public LinePlan {
 public:
  explicit VendorPlan(const LineShape& shape) : shape_(shape) {
    fence_everything();  // Making one waits for the device.
    long long length = shape.length, input = shape.input_pitch(), output = shape.output_pitch();
    std::size_t work_bytes = 0;
    check_vendor(OSTRAKA_FFT(Create)(&handle_));
    const auto status = OSTRAKA_FFT(MakePlanMany64)(handle_, 1, &length, &input, 1, input, &output,
                                                    1, output, type(), shape.lines, &work_bytes);
    if (status != OSTRAKA_FFT_CONSTANT(SUCCESS)) OSTRAKA_FFT(Destroy)(handle_);
    check_vendor(status);
  }
  VendorPlan(const VendorPlan&) = delete;
  VendorPlan& operator=(const VendorPlan&) = delete;
  ~VendorPlan() override { OSTRAKA_FFT(Destroy)(handle_); }

  void run(const Launcher& launcher, std::byte* from, std::byte* to) const override {
    check_vendor(OSTRAKA_FFT(SetStream)(handle_, launcher.device().OSTRAKA_FFT_STREAM()));
    int sign = shape_.kind == Kind::forward ? OSTRAKA_FFT_CONSTANT(FORWARD) : OSTRAKA_FFT_BACKWARD;
    queue_on(launcher.device(), [&] {
      if (shape_.kind == Kind::from_real) {
        is_single() ? call(OSTRAKA_FFT(ExecR2C), from, to) : call(OSTRAKA_FFT(ExecD2Z), from, to);
      } else if (shape_.kind == Kind::to_real) {
        is_single() ? call(OSTRAKA_FFT(ExecC2R), from, to) : call(OSTRAKA_FFT(ExecZ2D), from, to);
      } else {
        is_single() ? call(OSTRAKA_FFT(ExecC2C), from, to, sign)
                    : call(OSTRAKA_FFT(ExecZ2Z), from, to, sign);
      }
    });
  }

 private:
  bool is_single() const { return shape_.complex_bytes == 8; }

  OSTRAKA_FFT(Type) type() const {
    if (shape_.kind == Kind::from_real)
      return is_single() ? OSTRAKA_FFT_CONSTANT(R2C) : OSTRAKA_FFT_CONSTANT(D2Z);
    if (shape_.kind == Kind::to_real)
      return is_single() ? OSTRAKA_FFT_CONSTANT(C2R) : OSTRAKA_FFT_CONSTANT(Z2D);
    return is_single() ? OSTRAKA_FFT_CONSTANT(C2C) : OSTRAKA_FFT_CONSTANT(Z2Z);
  }

  template <class From, class To, class... Sign>
  void call(OSTRAKA_FFT(Result) (*function)(OSTRAKA_FFT(Handle), From*, To*, Sign...),
            std::byte* from, std::byte* to, Sign... sign) const {
    check_vendor(
        function(handle_, reinterpret_cast<From*>(from), reinterpret_cast<To*>(to), sign...));
  }

  LineShape shape_;
  OSTRAKA_FFT(Handle) handle_{};
};

}  // namespace

void require_device_library() {}

std::unique_ptr<LinePlan> device_line_plan(const LineShape& shape) {
  return std::make_unique<VendorPlan>(shape);
}

}  // namespace ostraka::detail::fft

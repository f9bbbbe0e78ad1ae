#include <fftw3.h>

#include <ostraka/sharding/error.hpp>

#include "line_plan.hpp"

namespace ostraka::detail::fft {
namespace {

struct DoubleFftw {
  using Real = double;
  using Plan = fftw_plan;
  static constexpr auto plan_complex = fftw_plan_guru64_dft;
  static constexpr auto plan_from_real = fftw_plan_guru64_dft_r2c;
  static constexpr auto plan_to_real = fftw_plan_guru64_dft_c2r;
  static constexpr auto run_complex = fftw_execute_dft;
  static constexpr auto run_from_real = fftw_execute_dft_r2c;
  static constexpr auto run_to_real = fftw_execute_dft_c2r;
  static constexpr auto destroy = fftw_destroy_plan;
};

struct SingleFftw {
  using Real = float;
  using Plan = fftwf_plan;
  static constexpr auto plan_complex = fftwf_plan_guru64_dft;
  static constexpr auto plan_from_real = fftwf_plan_guru64_dft_r2c;
  static constexpr auto plan_to_real = fftwf_plan_guru64_dft_c2r;
  static constexpr auto run_complex = fftwf_execute_dft;
  static constexpr auto run_from_real = fftwf_execute_dft_r2c;
  static constexpr auto run_to_real = fftwf_execute_dft_c2r;
  static constexpr auto destroy = fftwf_destroy_plan;
};

/// It is estimated and never measured, so that every rank and every run has the same bits.
template <class Fftw>
class FftwPlan final : public LinePlan {
 public:
  explicit FftwPlan(const LineShape& shape) : kind_(shape.kind) {
    const fftw_iodim64 line{shape.length, 1, 1};
    const fftw_iodim64 batch{shape.lines, shape.input_pitch(), shape.output_pitch()};
    alignas(64) Complex ends[2][8];  // An estimate looks at their addresses alone.
    if (kind_ == Kind::from_real) {
      plan_ = Fftw::plan_from_real(1, &line, 1, &batch, ends[0][0], ends[1], FFTW_ESTIMATE);
    } else if (kind_ == Kind::to_real) {
      plan_ = Fftw::plan_to_real(1, &line, 1, &batch, ends[0], ends[1][0], FFTW_ESTIMATE);
    } else {
      plan_ =
          Fftw::plan_complex(1, &line, 1, &batch, ends[0], ends[1],
                             kind_ == Kind::forward ? FFTW_FORWARD : FFTW_BACKWARD, FFTW_ESTIMATE);
    }
    if (plan_ == nullptr)
      throw Error("FFTW has no plan for a length of " + std::to_string(shape.length));
  }
  FftwPlan(const FftwPlan&) = delete;
  FftwPlan& operator=(const FftwPlan&) = delete;
  ~FftwPlan() override { Fftw::destroy(plan_); }

  void run(const Launcher& /*launcher*/, std::byte* from, std::byte* to) const override {
    auto* const input = reinterpret_cast<Complex*>(from);
    auto* const output = reinterpret_cast<Complex*>(to);
    if (kind_ == Kind::from_real) return Fftw::run_from_real(plan_, *input, output);
    if (kind_ == Kind::to_real) return Fftw::run_to_real(plan_, input, *output);
    Fftw::run_complex(plan_, input, output);
  }

 private:
  using Complex = typename Fftw::Real[2];

  Kind kind_;
  typename Fftw::Plan plan_ = nullptr;
};

}  // namespace

void require_host_library() {}

std::unique_ptr<LinePlan> host_line_plan(const LineShape& shape) {
  if (shape.complex_bytes == 8) return std::make_unique<FftwPlan<SingleFftw>>(shape);
  return std::make_unique<FftwPlan<DoubleFftw>>(shape);
}

}  // namespace ostraka::detail::fft

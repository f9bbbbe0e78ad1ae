#include <ostraka/sharding/error.hpp>

#include "line_plan.hpp"

namespace ostraka::detail::fft {

void require_host_library() {
  throw Error(
      "this build of Ostraka has no Fourier transforms for that memory; install FFTW in both "
      "precisions (libfftw3-dev, or Spack's variant +fftw) and build it with "
      "Ostraka_ENABLE_FFTW=ON");
}

std::unique_ptr<LinePlan> host_line_plan(const LineShape& /*shape*/) {
  require_host_library();
  return nullptr;
}

}  // namespace ostraka::detail::fft

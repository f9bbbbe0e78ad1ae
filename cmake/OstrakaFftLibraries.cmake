# Finds the libraries of local Fourier transforms. Installed too, since users of a static build link
# them.
#
# Sets ostraka_FFTW_target and ostraka_DEVICE_FFT_target to targets that exist only if they were found.
set(ostraka_FFTW_name "FFTW, in both precisions")
set(ostraka_FFTW_target Ostraka::fftw)
find_path(FFTW_INCLUDE_DIR fftw3.h HINTS ${ostraka_fftw_hints})
find_library(FFTW_LIBRARY fftw3 HINTS ${ostraka_fftw_hints})
find_library(FFTWF_LIBRARY fftw3f HINTS ${ostraka_fftw_hints})
mark_as_advanced(FFTW_INCLUDE_DIR FFTW_LIBRARY FFTWF_LIBRARY)
if(FFTW_INCLUDE_DIR AND FFTW_LIBRARY AND FFTWF_LIBRARY AND NOT TARGET Ostraka::fftw)
  add_library(Ostraka::fftw INTERFACE IMPORTED GLOBAL)
  target_include_directories(Ostraka::fftw INTERFACE ${FFTW_INCLUDE_DIR})
  target_link_libraries(Ostraka::fftw INTERFACE ${FFTW_LIBRARY} ${FFTWF_LIBRARY})
endif()

set(ostraka_DEVICE_FFT_name "cuFFT or hipFFT")
set(ostraka_DEVICE_FFT_target)
if(CUDA IN_LIST Kokkos_DEVICES)
  find_package(CUDAToolkit QUIET)
  set(ostraka_DEVICE_FFT_target CUDA::cufft)
elseif(HIP IN_LIST Kokkos_DEVICES)
  find_package(hip QUIET HINTS $ENV{ROCM_PATH})  # which hipfft asks for without a hint
  find_package(hipfft QUIET HINTS ${ostraka_hipfft_hint} $ENV{ROCM_PATH})
  set(ostraka_DEVICE_FFT_target hip::hipfft)
endif()

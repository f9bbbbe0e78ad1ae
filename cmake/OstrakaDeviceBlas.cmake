# Finds the library of matrix products that goes with Kokkos's device. Installed too, since users of
# a static build link it.
#
# Sets ostraka_device_blas to the name of its source, and ostraka_device_blas_target to a target that
# exists only if it was found.
set(ostraka_device_blas absent)
set(ostraka_device_blas_target)
if(CUDA IN_LIST Kokkos_DEVICES)
  find_package(CUDAToolkit QUIET)
  set(ostraka_device_blas cublas)
  set(ostraka_device_blas_target CUDA::cublas)
elseif(HIP IN_LIST Kokkos_DEVICES)
  find_package(hip QUIET HINTS $ENV{ROCM_PATH})  # which rocblas asks for without a hint
  find_package(rocblas QUIET HINTS ${ostraka_device_blas_hint} $ENV{ROCM_PATH})
  set(ostraka_device_blas rocblas)
  set(ostraka_device_blas_target roc::rocblas)
elseif(SYCL IN_LIST Kokkos_DEVICES)
  # oneMKL also has a host BLAS. With its default of 64-bit integers, that would misread the calls
  # of Kokkos Kernels, which Ostraka's own threads make.
  set(MKL_INTERFACE lp64 CACHE STRING "The integers of oneMKL's host functions")
  set(MKL_THREADING sequential CACHE STRING "The threads of oneMKL's host functions")
  find_package(MKL CONFIG QUIET HINTS ${ostraka_device_blas_hint} $ENV{MKLROOT})
  set(ostraka_device_blas onemkl)
  set(ostraka_device_blas_target MKL::MKL_SYCL::BLAS)
endif()

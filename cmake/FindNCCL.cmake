# Finds NCCL or, if Kokkos has HIP, RCCL: through NCCL_ROOT or CMAKE_PREFIX_PATH, or beside the runtime.
# Sets NCCL_FOUND and NCCL_VERSION, and defines NCCL::NCCL, which brings that runtime.
if(HIP IN_LIST Kokkos_DEVICES)
  find_package(hip QUIET HINTS $ENV{ROCM_PATH})
  set(_nccl_name rccl)
  set(_nccl_header rccl/rccl.h)
  set(_nccl_hints ENV ROCM_PATH ${hip_INCLUDE_DIR} ${hip_LIB_INSTALL_DIR})
  set(_nccl_runtime hip::host)
  set(_nccl_runtime_found hip_FOUND)
  set(_nccl_advice "Set NCCL_ROOT to RCCL's prefix, and ROCM_PATH to ROCm's.")
else()
  find_package(CUDAToolkit QUIET)
  set(_nccl_name nccl)
  set(_nccl_header nccl.h)
  set(_nccl_hints ENV NCCL_HOME ${CUDAToolkit_INCLUDE_DIRS} ${CUDAToolkit_LIBRARY_DIR})
  set(_nccl_runtime CUDA::cudart)
  set(_nccl_runtime_found CUDAToolkit_FOUND)
  set(_nccl_advice "Set NCCL_ROOT to NCCL's prefix, and CUDAToolkit_ROOT to CUDA's.")
endif()
find_path(NCCL_INCLUDE_DIR ${_nccl_header} HINTS ${_nccl_hints} PATH_SUFFIXES include)
find_library(NCCL_LIBRARY ${_nccl_name} HINTS ${_nccl_hints} PATH_SUFFIXES lib lib64)
mark_as_advanced(NCCL_INCLUDE_DIR NCCL_LIBRARY)

if(NCCL_INCLUDE_DIR)
  file(STRINGS ${NCCL_INCLUDE_DIR}/${_nccl_header} _nccl_lines
    REGEX "^#define NCCL_(MAJOR|MINOR|PATCH) ")
  list(TRANSFORM _nccl_lines REPLACE "[^0-9]" "")
  list(JOIN _nccl_lines . NCCL_VERSION)
  unset(_nccl_lines)
endif()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(NCCL
  REQUIRED_VARS NCCL_LIBRARY NCCL_INCLUDE_DIR ${_nccl_runtime_found}
  VERSION_VAR NCCL_VERSION
  REASON_FAILURE_MESSAGE "${_nccl_advice}")

if(NCCL_FOUND AND NOT TARGET NCCL::NCCL)
  add_library(NCCL::NCCL UNKNOWN IMPORTED)
  set_target_properties(NCCL::NCCL PROPERTIES
    IMPORTED_LOCATION ${NCCL_LIBRARY}
    INTERFACE_INCLUDE_DIRECTORIES ${NCCL_INCLUDE_DIR}
    INTERFACE_LINK_LIBRARIES ${_nccl_runtime})
endif()

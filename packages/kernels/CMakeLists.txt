ostraka_add_package(kernels DEPENDS plan LIBRARIES Kokkos::kokkos OWN_TARGETS_IN src/simd
  UNITY_FOLDERS src/contract src/copy src/copy/device src/map)
target_link_libraries(ostraka_kernels PRIVATE Ostraka::kokkos_kernels hwy::hwy ${CMAKE_DL_LIBS})

include(OstrakaDeviceBlas)
set(has_device_blas FALSE)
if(TARGET "${ostraka_device_blas_target}")
  set(has_device_blas TRUE)
endif()
option(Ostraka_ENABLE_DEVICE_BLAS "Multiply matrices by cuBLAS, rocBLAS or oneMKL" ${has_device_blas})
if(NOT Ostraka_ENABLE_DEVICE_BLAS)
  target_sources(ostraka_kernels PRIVATE device_blas/absent.cpp)
  set_source_files_properties(device_blas/absent.cpp PROPERTIES UNITY_GROUP src_contract)
elseif(has_device_blas)
  target_sources(ostraka_kernels PRIVATE device_blas/${ostraka_device_blas}.cpp)
  target_link_libraries(ostraka_kernels PRIVATE ${ostraka_device_blas_target})
else()
  message(FATAL_ERROR "Ostraka_ENABLE_DEVICE_BLAS is on, but no cuBLAS, rocBLAS or oneMKL was found "
                      "for ${Kokkos_DEVICES}; put its prefix in CMAKE_PREFIX_PATH.")
endif()

# Each translation unit reads Kokkos's headers once more.
file(GLOB small_folders src/launch/*.cpp src/memory/*.cpp src/reduce/*.cpp src/rows/*.cpp src/types/*.cpp)
set_source_files_properties(${small_folders} PROPERTIES UNITY_GROUP support)
set_source_files_properties(src/map/formula.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# The vector loops have a target without Kokkos, so that they have no device code.
file(GLOB simd_sources CONFIGURE_DEPENDS src/simd/*.cpp)
add_library(ostraka_simd OBJECT ${simd_sources})
target_include_directories(ostraka_simd PRIVATE include src)
target_link_libraries(ostraka_simd PRIVATE Ostraka::plan ostraka_kernels_internal hwy::hwy)
ostraka_compile_as_library(ostraka_simd)
target_sources(ostraka_kernels PRIVATE $<TARGET_OBJECTS:ostraka_simd>)
ostraka_compile_for_host(ostraka_simd)

if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang|IntelLLVM")
  # No value changes, but loops that select between floats or take roots can be vectorised.
  target_compile_options(ostraka_simd PRIVATE -fno-trapping-math -fno-math-errno)
  # These give the same bits everywhere only if no compiler fuses their arithmetic.
  set_source_files_properties(src/simd/convert.cpp src/simd/random.cpp src/simd/rows.cpp
    src/random/random_formula.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
  if(CUDA IN_LIST Kokkos_DEVICES AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    set_property(SOURCE src/random/random_formula.cpp APPEND PROPERTY COMPILE_OPTIONS --fmad=false)
  endif()
endif()

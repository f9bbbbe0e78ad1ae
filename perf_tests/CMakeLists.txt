file(GLOB sources CONFIGURE_DEPENDS *.cpp harness/*.cpp peers/*.cpp rows/*.cpp)
add_executable(ostraka_bench ${sources})
target_include_directories(ostraka_bench PRIVATE . ../examples)
target_link_libraries(ostraka_bench PRIVATE Ostraka::ostraka ostraka_plan_internal)
ostraka_enable_warnings(ostraka_bench)
ostraka_compile_together(ostraka_bench harness peers rows)
set_source_files_properties(rows/sweep.cpp rows/for_each.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

set(Ostraka_PEER_PYTHON "" CACHE FILEPATH "A Python with PyTorch; PEER_PYTHON overrides it")
set_source_files_properties(peers/dtensor.cpp peers/python.cpp PROPERTIES COMPILE_DEFINITIONS
  "PEER_PYTHON=\"${Ostraka_PEER_PYTHON}\";PEER_FOLDER=\"${CMAKE_CURRENT_SOURCE_DIR}/peers\"")

# The hand-written kernels get this machine's instructions; Ostraka does not.
include(CheckCXXCompilerFlag)
check_cxx_compiler_flag(-march=native Ostraka_HAS_MARCH_NATIVE)
set_source_files_properties(peers/native_kernels.cpp PROPERTIES
  COMPILE_OPTIONS "$<IF:$<CXX_COMPILER_ID:IntelLLVM>,-qopenmp-simd,-fopenmp-simd>;$<$<BOOL:${Ostraka_HAS_MARCH_NATIVE}>:-march=native>")

include(OstrakaOtherLibraries)
if(SCALAPACK_LIBRARY)
  target_link_libraries(ostraka_bench PRIVATE ${SCALAPACK_LIBRARY})
  set_property(SOURCE peers/libraries.cpp APPEND PROPERTY COMPILE_DEFINITIONS HAVE_SCALAPACK)
endif()
if(FFTW_INCLUDE_DIR AND FFTW_MPI_LIBRARY AND FFTW_LIBRARY)
  target_include_directories(ostraka_bench SYSTEM PRIVATE ${FFTW_INCLUDE_DIR})
  target_link_libraries(ostraka_bench PRIVATE ${FFTW_MPI_LIBRARY} ${FFTW_LIBRARY})
  set_property(SOURCE peers/libraries.cpp APPEND PROPERTY COMPILE_DEFINITIONS HAVE_FFTW)
endif()

ostraka_add_test_run(bench TARGET ostraka_bench RANKS 2 LABELS perf TIMEOUT 1800
  ENVIRONMENT OMP_NUM_THREADS=1 OMP_PROC_BIND=false OPENBLAS_NUM_THREADS=1 HYDRA_BINDING=core
              OMPI_MCA_hwloc_base_binding_policy=core:overload-allowed)
set_tests_properties(bench.np2 PROPERTIES RUN_SERIAL ON)

ostraka_add_test_run(bench TARGET ostraka_bench RANKS 4 LABELS perf ENVIRONMENT ${OSTRAKA_SHARED_CORES_ENVIRONMENT})

if(Kokkos_DEVICES MATCHES "OPENMP|THREAD")
  ostraka_add_test_run(bench TARGET ostraka_bench RANKS 1 LABELS perf
    ENVIRONMENT OMP_NUM_THREADS=2 KOKKOS_NUM_THREADS=2 OMP_PROC_BIND=spread OMP_PLACES=threads
                OMPI_MCA_hwloc_base_binding_policy=none PRTE_MCA_hwloc_default_binding_policy=none)
  set_tests_properties(bench.np1 PROPERTIES RUN_SERIAL ON)
endif()

add_subdirectory(kernels)
add_subdirectory(scaling)

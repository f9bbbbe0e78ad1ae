include_guard()

# Open MPI refuses root and more ranks than cores unless told; other MPIs ignore these variables.
set(OSTRAKA_MPI_ENVIRONMENT
  OMPI_ALLOW_RUN_AS_ROOT=1
  OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
  OMPI_MCA_rmaps_base_oversubscribe=1
  PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe)
# Tests share their cores with each other, so they neither pin themselves nor spin.
set(OSTRAKA_SHARED_CORES_ENVIRONMENT
  OMPI_MCA_mpi_yield_when_idle=1
  OMPI_MCA_hwloc_base_binding_policy=none
  PRTE_MCA_hwloc_default_binding_policy=none
  OMP_NUM_THREADS=2
  OMP_PROC_BIND=false
  OMP_WAIT_POLICY=passive)

# For programs that count allocations: a probe from a short stall would be answered in a later case.
set(OSTRAKA_LATE_PROBES OSTRAKA_PROBE_AFTER=20)

# Ranks may share one GPU, which NCCL allows from 2.30.
set(OSTRAKA_GPU_ENVIRONMENT
  OSTRAKA_TEST_NEEDS_GPU=1 NCCL_MULTI_RANK_GPU_ENABLE=1 NCCL_SOCKET_IFNAME=lo NCCL_RAS_ENABLE=0)

add_library(ostraka_internals INTERFACE)
get_property(packages GLOBAL PROPERTY OSTRAKA_PACKAGES)
foreach(package IN LISTS packages)
  target_link_libraries(ostraka_internals INTERFACE ostraka_${package}_internal)
endforeach()

# Adds lines to the script of OstrakaGpuBundle.cmake.
function(ostraka_add_to_gpu_bundle name program rank_counts environment arguments)
  list(TRANSFORM arguments REPLACE ".+" "'\\0'")
  string(JOIN " " command ./${program} ${arguments})
  list(JOIN environment " " environment)
  set(runs)
  if(NOT rank_counts)
    set(runs "check ${name} ${environment} ${command}")
  endif()
  foreach(ranks IN LISTS rank_counts)
    list(APPEND runs "check ${name}.np${ranks} ${environment} \"\${launch[@]}\" ${ranks} ${command}")
  endforeach()
  set_property(GLOBAL APPEND PROPERTY OSTRAKA_GPU_RUNS ${runs})
  set_property(GLOBAL APPEND PROPERTY OSTRAKA_GPU_PROGRAMS ${program})
endfunction()

# ostraka_add_test_run(<name> TARGET <executable> [RANKS <n>...] [LABELS <label>...]
#                      [ENVIRONMENT <variable=value>...] [ARGS <argument>...] [TIMEOUT <seconds>])
#
# Registers an executable as the test <name>, or with RANKS as one test <name>.np<n> for each n.
# ARGS may hold a Catch2 filter. Exit status 77 means skipped.
function(ostraka_add_test_run name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "TARGET" "TIMEOUT;RANKS;LABELS;ENVIRONMENT;ARGS")
  if(NOT arg_TIMEOUT)
    set(arg_TIMEOUT 600)
  endif()
  set(environment)
  if(NOT perf IN_LIST arg_LABELS)
    list(APPEND environment ${OSTRAKA_SHARED_CORES_ENVIRONMENT})
  endif()
  if(gpu IN_LIST arg_LABELS)
    list(APPEND environment ${OSTRAKA_GPU_ENVIRONMENT})
  endif()
  list(APPEND environment ${arg_ENVIRONMENT})
  if(gpu IN_LIST arg_LABELS)
    ostraka_add_to_gpu_bundle(${name} ${arg_TARGET} "${arg_RANKS}" "${environment}" "${arg_ARGS}")
  endif()
  list(PREPEND environment ${OSTRAKA_MPI_ENVIRONMENT})

  # A script that a test runs may be given more programs.
  string(REGEX MATCHALL "TARGET_FILE:[A-Za-z0-9_]+" programs "${ARGV}")
  list(TRANSFORM programs REPLACE "TARGET_FILE:" "")
  set_property(GLOBAL APPEND PROPERTY OSTRAKA_TESTED_PROGRAMS ${arg_TARGET} ${programs})

  set(tests)
  if(NOT arg_RANKS)
    add_test(NAME ${name} COMMAND ${arg_TARGET} ${arg_ARGS})
    set(tests ${name})
  endif()
  foreach(ranks IN LISTS arg_RANKS)
    add_test(NAME ${name}.np${ranks}
      COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} ${MPIEXEC_PREFLAGS}
              $<TARGET_FILE:${arg_TARGET}> ${MPIEXEC_POSTFLAGS} ${arg_ARGS})
    set_tests_properties(${name}.np${ranks} PROPERTIES PROCESSORS ${ranks})
    list(APPEND tests ${name}.np${ranks})
  endforeach()
  set_tests_properties(${tests} PROPERTIES
    LABELS "${arg_LABELS}" ENVIRONMENT "${environment}" TIMEOUT ${arg_TIMEOUT} SKIP_RETURN_CODE 77)
  if(Kokkos_DEVICES MATCHES "CUDA|HIP")  # what Kokkos says when a program starts and finds no GPU
    set_tests_properties(${tests} PROPERTIES
      SKIP_REGULAR_EXPRESSION "(cuda|hip)Error(InsufficientDriver|NoDevice|StubLibrary)")
  endif()
endfunction()

# ostraka_add_test(<name> SOURCES <file>... LIBRARIES <target>... [INTERNALS <package>...]
#                  [the options of ostraka_add_test_run])
#
# Builds the Catch2 executable <name> and registers it. With RANKS its main starts MPI and Kokkos;
# without, it starts neither. It sees all internal headers, and the src/ of the packages in INTERNALS.
function(ostraka_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "TIMEOUT"
    "SOURCES;LIBRARIES;INTERNALS;RANKS;LABELS;ENVIRONMENT;ARGS")
  set(main ostraka_serial_main)
  if(arg_RANKS)
    set(main ostraka_mpi_main)
  endif()
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${main} ${arg_LIBRARIES})
  foreach(package IN LISTS arg_INTERNALS)
    target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/packages/${package}/src)
  endforeach()
  ostraka_enable_warnings(${name})
  if(SYCL IN_LIST Kokkos_DEVICES)
    # The device's pass takes Catch2's registrars for unused, where they are in the main file.
    target_compile_options(${name} PRIVATE
      $<$<NOT:$<BOOL:$<TARGET_PROPERTY:UNITY_BUILD>>>:-Wno-unused-variable>)
  endif()
  ostraka_add_test_run(${name} TARGET ${name} TIMEOUT ${arg_TIMEOUT} RANKS ${arg_RANKS}
    LABELS ${arg_LABELS} ENVIRONMENT ${arg_ENVIRONMENT} ARGS ${arg_ARGS})
endfunction()

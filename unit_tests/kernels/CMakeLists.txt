# Without a GPU back end the device's kernels run on the host.
if(Kokkos_DEVICES MATCHES "CUDA|HIP|SYCL")
  set(device_label gpu)
endif()

ostraka_add_test(kernels_test
  SOURCES main.cpp element_type_test.cpp float16_test.cpp simd_test.cpp bounded_cache_test.cpp
          copy/job_specs.cpp copy/reference.cpp copy/reference_number.cpp copy/sample_job.cpp
          copy/host_kernels_test.cpp copy/device_kernels_test.cpp
  LIBRARIES Ostraka::kernels INTERNALS kernels ARGS [types])
ostraka_add_test(contraction_test
  SOURCES main.cpp contract/sample.cpp contract/reference.cpp contract/classes_test.cpp
          contract/property_test.cpp
  LIBRARIES Ostraka::kernels INTERNALS kernels LABELS ${device_label})
ostraka_add_test(pass_test
  SOURCES main.cpp pass_test.cpp row_pass_test.cpp formulas_test.cpp rows_test.cpp numbering_test.cpp
  LIBRARIES Ostraka::kernels INTERNALS kernels ARGS [device] LABELS ${device_label})
set_target_properties(kernels_test contraction_test pass_test PROPERTIES
  UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

function(run_host_kernels suffix)
  foreach(program kernels_test contraction_test pass_test)
    ostraka_add_test_run(${program}.${suffix} TARGET ${program} ARGS [host] ENVIRONMENT ${ARGN})
  endforeach()
endfunction()

# A set that the processor lacks gives the next one down.
if(CMAKE_CROSSCOMPILING_EMULATOR MATCHES qemu-aarch64)
  run_host_kernels(neon QEMU_CPU=neoverse-n1 OSTRAKA_TEST_VECTOR_BYTES=16)
  foreach(bytes 16 32 64)  # as on Grace, Graviton 3 and A64FX
    run_host_kernels(sve${bytes} QEMU_CPU=max,sve-default-vector-length=${bytes}
      OSTRAKA_TEST_VECTOR_BYTES=${bytes})
  endforeach()
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  foreach(set neon sve)
    run_host_kernels(${set} OSTRAKA_SIMD=${set})
  endforeach()
else()
  foreach(set portable avx2 avx512)
    run_host_kernels(${set} OSTRAKA_SIMD=${set})
  endforeach()
endif()

ostraka_add_test_run(kernels_test.device TARGET kernels_test ARGS [device] LABELS ${device_label})

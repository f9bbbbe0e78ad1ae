ostraka_add_test(kernels_test
  SOURCES main.cpp recipes.cpp reference.cpp reference_number.cpp sample_job.cpp
          element_type_test.cpp float16_test.cpp host_kernels_test.cpp device_kernels_test.cpp
  LIBRARIES Ostraka::view
  INTERNALS view
  ARGS [types])
set_target_properties(kernels_test PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

foreach(instructions portable avx2 avx512)
  ostraka_add_test_run(kernels_test.${instructions}
    TARGET kernels_test ARGS [host] ENVIRONMENT OSTRAKA_SIMD=${instructions})
endforeach()

# Without a GPU back end the portable kernels run on the host.
if(Kokkos_DEVICES MATCHES "CUDA|HIP|SYCL")
  set(device_label gpu)
endif()
ostraka_add_test_run(kernels_test.device TARGET kernels_test ARGS [device] LABELS ${device_label})

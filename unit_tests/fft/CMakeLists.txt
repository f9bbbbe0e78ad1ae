if(NOT Ostraka_ENABLE_FFTW)
  return()
endif()
ostraka_add_test(fft_test SOURCES ../ops/dense.cpp property_test.cpp plan_test.cpp
  LIBRARIES Ostraka::ostraka INTERNALS fft RANKS 4 ARGS "~[numpy]"
  ENVIRONMENT ${OSTRAKA_LATE_PROBES})
set_target_properties(fft_test PROPERTIES UNITY_BUILD ON)
ostraka_add_test_run(fft_property TARGET fft_test RANKS 1 6 8 ARGS [property])
ostraka_add_test_run(fft_device_path TARGET fft_test RANKS 3 ARGS [property]
  ENVIRONMENT OSTRAKA_FORCE_DEVICE_PATH=1)
ostraka_add_test_run(fft_gpu TARGET fft_test RANKS 2 LABELS gpu ARGS [property])
if(TARGET nccl_double)
  target_link_libraries(fft_test PRIVATE nccl_double)
  target_compile_definitions(fft_test PRIVATE OSTRAKA_HAS_NCCL_DOUBLE)
endif()

add_test(NAME fft_numpy.cases COMMAND ${python} ${CMAKE_CURRENT_SOURCE_DIR}/numpy_cases.py cases)
ostraka_add_test_run(fft_numpy TARGET fft_test RANKS 8 ARGS [numpy])
set_tests_properties(fft_numpy.cases PROPERTIES FIXTURES_SETUP fft_cases)
set_tests_properties(fft_numpy.np8 PROPERTIES FIXTURES_REQUIRED fft_cases)

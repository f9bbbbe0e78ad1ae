# Mixture of experts.

ostraka_add_test(dispatch_test
  SOURCES dispatch_sheet.cpp dispatch_property_test.cpp dispatch_interface_test.cpp
          dispatch_failure_test.cpp
  LIBRARIES Ostraka::moe RANKS 4 ARGS "~[large]~[nccl]"
  ENVIRONMENT ${OSTRAKA_LATE_PROBES})
set_target_properties(dispatch_test PROPERTIES UNITY_BUILD ON)
ostraka_add_test_run(dispatch_property TARGET dispatch_test RANKS 1 2 3 5 11 ARGS [property])
ostraka_add_test_run(dispatch_large TARGET dispatch_test RANKS 2 ARGS [large])
if(TARGET nccl_double)
  target_link_libraries(dispatch_test PRIVATE nccl_double)
  target_compile_definitions(dispatch_test PRIVATE OSTRAKA_HAS_NCCL_DOUBLE)
  ostraka_add_test_run(dispatch_nccl TARGET dispatch_test RANKS 4 ARGS [nccl])
endif()
ostraka_add_test_run(dispatch_gpu TARGET dispatch_test RANKS 4 LABELS gpu ARGS "~[nccl]")

add_subdirectory(layer)

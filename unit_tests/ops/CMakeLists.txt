add_subdirectory(shape)
add_subdirectory(math)
add_subdirectory(layers)
add_subdirectory(fast_math)

ostraka_add_test(einsum_plan_test SOURCES plan_test.cpp LIBRARIES Ostraka::ops INTERNALS ops
  ARGS "~[conformance]")
ostraka_add_test_run(einsum_order_conformance TARGET einsum_plan_test LABELS conformance
  ARGS [conformance])

ostraka_add_test(einsum_test
  SOURCES dense.cpp property_test.cpp gradient_test.cpp
          interface_test.cpp parallel_test.cpp guard_test.cpp memory_test.cpp forms_test.cpp
          balance_test.cpp
  LIBRARIES Ostraka::ostraka RANKS 4 ARGS "~[conformance]~[nccl]"
  ENVIRONMENT ${OSTRAKA_LATE_PROBES})
set_target_properties(einsum_test PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 3)
ostraka_add_test_run(einsum_property TARGET einsum_test RANKS 1 3 6 ARGS [property])
ostraka_add_test_run(einsum_traffic TARGET einsum_test RANKS 9 16 ARGS [traffic])
ostraka_add_test_run(einsum_seven TARGET einsum_test RANKS 7 ARGS [seven])
ostraka_add_test_run(einsum_conformance TARGET einsum_test RANKS 1 2 3 4 6 LABELS conformance
  ARGS [conformance])

if(TARGET nccl_double)
  target_link_libraries(einsum_test PRIVATE nccl_double)
  target_compile_definitions(einsum_test PRIVATE OSTRAKA_HAS_NCCL_DOUBLE)
  ostraka_add_test_run(einsum_nccl TARGET einsum_test RANKS 4 ARGS [nccl])
endif()

ostraka_add_test_run(einsum_gpu TARGET einsum_test RANKS 2 LABELS gpu ARGS [property])


ostraka_add_test(view_test
  SOURCES test_tensor.cpp random_moves.cpp property_test.cpp conformance_test.cpp
          sharded_view_test.cpp redistribute_test.cpp failure_test.cpp tools_test.cpp
          terms_test.cpp tree_reduction_test.cpp shared_memory_test.cpp fused_all_reduce_test.cpp
          gpu_aware_mpi_test.cpp
  LIBRARIES Ostraka::ostraka RANKS 4)
set_target_properties(view_test PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 4)
ostraka_add_test_run(view_property TARGET view_test RANKS 1 2 6 ARGS [property])
ostraka_add_test_run(view_property TARGET view_test RANKS 11 ARGS [property]
  ENVIRONMENT OSTRAKA_TEST_ROUNDS=2)
ostraka_add_test_run(view_conformance TARGET view_test RANKS 16 LABELS conformance
  ARGS [conformance])

ostraka_add_test_run(view_gpu TARGET view_test RANKS 2 LABELS gpu ARGS [property])
ostraka_add_test_run(view_gpu TARGET view_test RANKS 4 LABELS gpu)

if(TARGET nccl_double)
  target_sources(view_test PRIVATE nccl_test.cpp nccl_scale_test.cpp)
  target_link_libraries(view_test PRIVATE nccl_double)
  ostraka_add_test_run(nccl TARGET view_test RANKS 4 ARGS [nccl])
  ostraka_add_test_run(nccl TARGET view_test RANKS 2 6 ARGS [nccl-property])
  ostraka_add_test_run(nccl_conformance TARGET view_test RANKS 16 LABELS conformance
    ARGS [nccl-conformance])
  ostraka_add_test_run(nccl_scale TARGET view_test RANKS 16 ARGS [nccl-scale])
endif()

add_executable(unwinding unwinding.cpp)
target_link_libraries(unwinding PRIVATE Ostraka::ostraka)
ostraka_enable_warnings(unwinding)
ostraka_add_test_run(view_unwinding TARGET unwinding RANKS 2 TIMEOUT 60)
set_tests_properties(view_unwinding.np2 PROPERTIES
  PASS_REGULAR_EXPRESSION "caught the user's own error")

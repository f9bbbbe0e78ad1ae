ostraka_add_test(graph_test
  SOURCES ../ops/dense.cpp cubes.cpp gradient_test.cpp property_test.cpp
          graph_test.cpp batch_dim_test.cpp communication_test.cpp program_test.cpp
          sharded_training_test.cpp
  LIBRARIES Ostraka::ostraka INTERNALS graph RANKS 4
  ENVIRONMENT ${OSTRAKA_LATE_PROBES})
set_target_properties(graph_test PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 4)
ostraka_add_test_run(graph_property TARGET graph_test RANKS 1 3 6 ARGS [property])
ostraka_add_test_run(graph_first TARGET graph_test RANKS 4 ARGS [first])
ostraka_add_test_run(graph_checked TARGET graph_test RANKS 4 ARGS [program]
  ENVIRONMENT OSTRAKA_CHECK=1 OSTRAKA_SHARED_MEMORY=0)
ostraka_add_test_run(graph_gpu TARGET graph_test RANKS 2 LABELS gpu ARGS [property])

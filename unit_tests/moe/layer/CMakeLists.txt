ostraka_add_test(expert_layer_test
  SOURCES numbers.cpp reference.cpp mappings_test.cpp gating_test.cpp
          layer_test.cpp dense_test.cpp layer_interface_test.cpp serial_instance_test.cpp
  LIBRARIES Ostraka::ostraka RANKS 4
  ENVIRONMENT ${OSTRAKA_LATE_PROBES})
set_target_properties(expert_layer_test PROPERTIES UNITY_BUILD ON)
target_compile_definitions(expert_layer_test PRIVATE
  RECORDED_GATING="${CMAKE_CURRENT_SOURCE_DIR}/deepspeed_gating.jsonl")
ostraka_add_test_run(expert_layer_property TARGET expert_layer_test RANKS 1 3 8 ARGS [property])
ostraka_add_test_run(expert_layer_gpu TARGET expert_layer_test RANKS 2 LABELS gpu ARGS [property])

ostraka_add_test(layers_test SOURCES ../dense.cpp torch_test.cpp indexing_test.cpp layers_test.cpp
  LIBRARIES Ostraka::ostraka RANKS 4)
target_compile_definitions(layers_test PRIVATE OSTRAKA_TORCH_CASES="${CMAKE_CURRENT_SOURCE_DIR}/cases.jsonl")
set_target_properties(layers_test PROPERTIES UNITY_BUILD ON)
ostraka_add_test_run(layers_property TARGET layers_test RANKS 1 6 ARGS [property])
ostraka_add_test_run(layers_device_path TARGET layers_test RANKS 3 ARGS [property]
  ENVIRONMENT OSTRAKA_FORCE_DEVICE_PATH=1)
ostraka_add_test_run(layers_portable TARGET layers_test RANKS 1 ARGS [property] ENVIRONMENT OSTRAKA_SIMD=portable)
if(TARGET nccl_double)
  target_link_libraries(layers_test PRIVATE nccl_double)
  target_compile_definitions(layers_test PRIVATE OSTRAKA_HAS_NCCL_DOUBLE)
endif()
ostraka_add_test_run(layers_gpu TARGET layers_test RANKS 2 LABELS gpu ARGS [property])

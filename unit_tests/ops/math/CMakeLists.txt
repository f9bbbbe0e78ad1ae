ostraka_add_test(math_test
  SOURCES ../dense.cpp reference.cpp property_test.cpp accuracy_test.cpp interface_test.cpp
          failure_test.cpp gradient_test.cpp terms_test.cpp custom_test.cpp
          special_values_test.cpp signatures_test.cpp
  LIBRARIES Ostraka::ostraka RANKS 4
  ENVIRONMENT ${OSTRAKA_LATE_PROBES})
target_compile_definitions(math_test PRIVATE
  OSTRAKA_SPECIAL_VALUES="${CMAKE_CURRENT_SOURCE_DIR}/special_values.jsonl")
set_target_properties(math_test PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 4)
ostraka_add_test_run(math_property TARGET math_test RANKS 1 3 ARGS [property])
foreach(instructions portable avx2)
  ostraka_add_test_run(math_${instructions} TARGET math_test RANKS 1 ARGS [kernels]
    ENVIRONMENT OSTRAKA_SIMD=${instructions})
endforeach()
ostraka_add_test_run(math_device_path TARGET math_test RANKS 2 ARGS [kernels]
  ENVIRONMENT OSTRAKA_FORCE_DEVICE_PATH=1)
ostraka_add_test_run(math_gpu TARGET math_test RANKS 2 LABELS gpu ARGS [kernels])

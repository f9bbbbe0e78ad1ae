add_subdirectory(kernels)

ostraka_add_test(view_test
  SOURCES test_tensor.cpp property_test.cpp conformance_test.cpp
          sharded_view_test.cpp redistribute_test.cpp failure_test.cpp tools_test.cpp
  LIBRARIES Ostraka::ostraka RANKS 4)
set_target_properties(view_test PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 3)
ostraka_add_test_run(view_property TARGET view_test RANKS 1 2 6 ARGS [property])
ostraka_add_test_run(view_conformance TARGET view_test RANKS 16 LABELS conformance
  ARGS [conformance])

add_executable(unwinding unwinding.cpp)
target_link_libraries(unwinding PRIVATE Ostraka::ostraka)
ostraka_enable_warnings(unwinding)
ostraka_add_test_run(view_unwinding TARGET unwinding RANKS 2 TIMEOUT 60)
set_tests_properties(view_unwinding.np2 PROPERTIES
  PASS_REGULAR_EXPRESSION "caught the user's own error")

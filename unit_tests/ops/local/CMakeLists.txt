ostraka_add_test(contraction_test
  SOURCES ../../view/kernels/main.cpp sample.cpp reference.cpp classes_test.cpp property_test.cpp
  LIBRARIES Ostraka::ops
  INTERNALS ops)
set_target_properties(contraction_test PROPERTIES UNITY_BUILD ON)

ostraka_add_test_run(contraction_test.portable
  TARGET contraction_test ARGS [simd] ENVIRONMENT OSTRAKA_SIMD=portable)

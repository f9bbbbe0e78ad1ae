ostraka_add_test(shape_test
  SOURCES ../dense.cpp carry_test.cpp cases_test.cpp property_test.cpp record_test.cpp
          random_test.cpp alike_test.cpp
  LIBRARIES Ostraka::ostraka INTERNALS kernels RANKS 4 ARGS "~[conformance]~[serial]"
  ENVIRONMENT ${OSTRAKA_LATE_PROBES})
set_target_properties(shape_test PROPERTIES UNITY_BUILD ON)
ostraka_add_test_run(shape_serial TARGET shape_test RANKS 1 ARGS [serial],[property])
ostraka_add_test_run(shape_property TARGET shape_test RANKS 6 ARGS [property])
ostraka_add_test_run(shape_conformance TARGET shape_test RANKS 16 LABELS conformance
  ARGS [conformance])
ostraka_add_test_run(random_portable TARGET shape_test RANKS 1 ARGS [random][serial]
  ENVIRONMENT OSTRAKA_SIMD=portable)
ostraka_add_test_run(shape_gpu TARGET shape_test RANKS 1 LABELS gpu ARGS [property],[random][serial])

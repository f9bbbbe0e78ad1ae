ostraka_add_test(sharding_test
  SOURCES notation_test.cpp ownership_test.cpp
  LIBRARIES Ostraka::sharding
  ARGS "~[conformance]")
ostraka_compile_for_host(sharding_test)
ostraka_add_test_run(sharding_conformance
  TARGET sharding_test LABELS conformance ARGS "[conformance]")

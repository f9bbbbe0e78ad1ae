ostraka_add_test(plan_test
  SOURCES ownership_test.cpp planner_test.cpp property_test.cpp many_ranks_test.cpp
    rank_list_test.cpp simulation.cpp
  LIBRARIES Ostraka::plan
  INTERNALS plan
  ARGS "~[conformance]")
ostraka_compile_for_host(plan_test)
ostraka_add_test_run(plan_conformance TARGET plan_test LABELS conformance ARGS "[conformance]")

ostraka_add_test(comm_test SOURCES timed_choice_test.cpp mesh_test.cpp settings_test.cpp transfer_test.cpp
          relay_test.cpp sparse_exchange_test.cpp
  LIBRARIES Ostraka::comm INTERNALS comm RANKS 4)
set_target_properties(comm_test PROPERTIES UNITY_BUILD ON)
# Past 64 ranks, facts are passed on in several steps.
ostraka_add_test_run(comm_many_ranks TARGET comm_test RANKS 66 LABELS slow ARGS [many-ranks])

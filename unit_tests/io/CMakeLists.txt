ostraka_add_test(io_test SOURCES checkpoint_test.cpp load_test.cpp save_test.cpp
  LIBRARIES Ostraka::io INTERNALS io RANKS 1 4 LABELS io)
set_target_properties(io_test PROPERTIES UNITY_BUILD ON)

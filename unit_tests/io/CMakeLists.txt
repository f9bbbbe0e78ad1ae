ostraka_add_test(io_test SOURCES checkpoint_test.cpp load_test.cpp save_test.cpp slips_test.cpp
  tools_test.cpp box_test.cpp LIBRARIES Ostraka::io INTERNALS io RANKS 1 4 LABELS io)
set_target_properties(io_test PROPERTIES UNITY_BUILD ON)
target_compile_definitions(io_test PRIVATE OSTRAKA_HAS_HDF5=$<BOOL:${Ostraka_ENABLE_HDF5}>)
ostraka_add_test(io_many_ranks_test SOURCES many_ranks_test.cpp
  LIBRARIES Ostraka::io INTERNALS io RANKS 1 LABELS io)

if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  ostraka_add_test(io_interrupted_test SOURCES interrupted_test.cpp file_calls.cpp
    LIBRARIES Ostraka::io ${CMAKE_DL_LIBS} INTERNALS io RANKS 3 LABELS io
    ARGS "~[delay]~[death]")
  foreach(mishap delay death)
    ostraka_add_test_run(io_interrupted_test.${mishap} TARGET io_interrupted_test RANKS 3 LABELS io
      ARGS "[${mishap}]")
  endforeach()
endif()

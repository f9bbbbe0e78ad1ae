ostraka_add_test(safety_test
  SOURCES random_steps.cpp slip_test.cpp mismatch_test.cpp stall_test.cpp open_request_test.cpp
  LIBRARIES Ostraka::ostraka INTERNALS view RANKS 4 TIMEOUT 300)
set_target_properties(safety_test PROPERTIES UNITY_BUILD ON)
ostraka_add_test_run(safety_property TARGET safety_test RANKS 2 6 ARGS [property] TIMEOUT 300)

# Slips that end in MPI_Finalize, which a process reaches only once.
add_executable(leaving leaving.cpp)
target_link_libraries(leaving PRIVATE Ostraka::ostraka)
ostraka_enable_warnings(leaving)
foreach(slip before_move before_mesh short_of_memory unreceived)
  ostraka_add_test_run(safety_leaving.${slip} TARGET leaving RANKS 3 ARGS ${slip} TIMEOUT 60)
endforeach()

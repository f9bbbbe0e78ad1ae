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

if(TARGET nccl_double)
  target_sources(safety_test PRIVATE nccl_slip_test.cpp nccl_wait_test.cpp)
  foreach(target safety_test leaving)
    target_link_libraries(${target} PRIVATE nccl_double)
    target_compile_definitions(${target} PRIVATE OSTRAKA_HAS_NCCL_DOUBLE)
  endforeach()
  ostraka_add_test_run(safety_nccl TARGET safety_test RANKS 4 ARGS [nccl] TIMEOUT 300)
  ostraka_add_test_run(safety_nccl_property TARGET safety_test RANKS 2 5 ARGS [nccl-property]
    TIMEOUT 300)
  ostraka_add_test_run(safety_leaving.over_nccl TARGET leaving RANKS 3 ARGS over_nccl TIMEOUT 60)
endif()

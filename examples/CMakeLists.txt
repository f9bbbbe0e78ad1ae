foreach(example first_program pipeline_stages coupled_cluster tensor_parallel_mlp)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE Ostraka::ostraka)
  ostraka_enable_warnings(${example})
  ostraka_add_test_run(example.${example} TARGET ${example} RANKS 2 4 LABELS examples)
endforeach()

if(PROJECT_IS_TOP_LEVEL)
  add_custom_target(demo
    COMMAND ${CMAKE_COMMAND} -E env ${OSTRAKA_MPI_ENVIRONMENT} ${OSTRAKA_SHARED_CORES_ENVIRONMENT}
            ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2 ${MPIEXEC_PREFLAGS}
            $<TARGET_FILE:first_program>
    COMMENT "Running examples/first_program.cpp on 2 ranks"
    USES_TERMINAL)
endif()

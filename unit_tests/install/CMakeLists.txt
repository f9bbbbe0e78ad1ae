# Each test builds project/ against Ostraka, got in one of the ways that users get it, and runs it.
set(launcher ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2 ${MPIEXEC_PREFLAGS})
configure_file(run.cmake.in run.cmake @ONLY)
ostraka_add_test_run(install TARGET ${CMAKE_COMMAND} LABELS install ARGS -DFROM=build -P run.cmake)

# These compile the last commit afresh.
if(EXISTS ${PROJECT_SOURCE_DIR}/.git)
  foreach(from git archive)
    ostraka_add_test_run(install.${from} TARGET ${CMAKE_COMMAND} LABELS install manual TIMEOUT 7200
      ARGS -DFROM=${from} -P run.cmake)
  endforeach()
endif()

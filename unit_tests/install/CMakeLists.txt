# Installs, moves the prefix, and builds and runs project/ against it.
set(work ${CMAKE_CURRENT_BINARY_DIR}/work)
set(launcher ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2 ${MPIEXEC_PREFLAGS})
configure_file(run.cmake.in run.cmake @ONLY)
ostraka_add_test_run(install TARGET ${CMAKE_COMMAND} LABELS install ARGS -P run.cmake)

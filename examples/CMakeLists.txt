foreach(example first_program pipeline_stages coupled_cluster tensor_parallel_mlp training
                expert_pipeline)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE Ostraka::ostraka)
  ostraka_enable_warnings(${example})
  ostraka_add_test_run(example.${example} TARGET ${example} RANKS 2 4 LABELS examples)
endforeach()

if(Ostraka_ENABLE_TESTS AND Ostraka_ENABLE_CLI)
  # That test downloads the model into its working folder.
  set_tests_properties(example.tensor_parallel_mlp.np2 example.tensor_parallel_mlp.np4 PROPERTIES
    DEPENDS cli.model WORKING_DIRECTORY ${PROJECT_BINARY_DIR}/unit_tests/cli)
endif()

# unit_tests/cli/test_gpt2.py runs it.
add_executable(gpt2 gpt2/main.cpp)
target_link_libraries(gpt2 PRIVATE Ostraka::ostraka)
ostraka_enable_warnings(gpt2)

include(OstrakaOtherLibraries)
function(ostraka_add_example_with library example)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE Ostraka::ostraka ${library})
  ostraka_enable_warnings(${example})
  ostraka_add_test_run(example.${example} TARGET ${example} RANKS ${ARGN} LABELS examples)
endfunction()
if(FFTW_INCLUDE_DIR AND FFTW_LIBRARY)
  ostraka_add_example_with(${FFTW_LIBRARY} poisson_fft 1 6)
  target_include_directories(poisson_fft SYSTEM PRIVATE ${FFTW_INCLUDE_DIR})
endif()
if(SCALAPACK_LIBRARY)
  ostraka_add_example_with(${SCALAPACK_LIBRARY} scalapack_solve 3 4)
endif()

# Four ranks take the first steps, and three go on from their checkpoint.
add_executable(heat_equation heat_equation.cpp)
target_link_libraries(heat_equation PRIVATE Ostraka::ostraka)
ostraka_enable_warnings(heat_equation)
add_test(NAME example.heat_equation.clean COMMAND ${CMAKE_COMMAND} -E rm -rf heat_checkpoint)
ostraka_add_test_run(example.heat_equation TARGET heat_equation RANKS 4 LABELS examples
  ARGS heat_checkpoint 30)
ostraka_add_test_run(example.heat_equation.restart TARGET heat_equation RANKS 3 LABELS examples
  ARGS heat_checkpoint 60)
set_tests_properties(example.heat_equation.clean PROPERTIES FIXTURES_SETUP no_heat_checkpoint)
set_tests_properties(example.heat_equation.np4 PROPERTIES
  FIXTURES_REQUIRED no_heat_checkpoint FIXTURES_SETUP heat_checkpoint)
set_tests_properties(example.heat_equation.restart.np3 PROPERTIES FIXTURES_REQUIRED heat_checkpoint
  PASS_REGULAR_EXPRESSION "From step 30 to 60 .*: 0 cells are wrong")

# The manual's programs.
foreach(example quick_start tutorial)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE Ostraka::ostraka)
  ostraka_enable_warnings(${example})
endforeach()
ostraka_add_test_run(example.quick_start TARGET quick_start RANKS 2 LABELS examples)
set_tests_properties(example.quick_start.np2 PROPERTIES
  PASS_REGULAR_EXPRESSION "500, +1000, +1500.*1000, +2500, +4000.*1500, +4000, +6500")
ostraka_add_test_run(example.tutorial TARGET tutorial RANKS 4 LABELS examples)

if(PROJECT_IS_TOP_LEVEL)
  add_custom_target(demo
    COMMAND ${CMAKE_COMMAND} -E env ${OSTRAKA_MPI_ENVIRONMENT} ${OSTRAKA_SHARED_CORES_ENVIRONMENT}
            ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2 ${MPIEXEC_PREFLAGS}
            $<TARGET_FILE:quick_start>
    COMMENT "Running examples/quick_start.cpp on 2 ranks"
    USES_TERMINAL)
endif()

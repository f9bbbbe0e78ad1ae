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
add_executable(gpt2 gpt2/main.cpp gpt2/model.hpp)
target_link_libraries(gpt2 PRIVATE Ostraka::ostraka)
ostraka_enable_warnings(gpt2)

# Four ranks take the first steps, and three go on from their checkpoint.
function(ostraka_add_restarted_example example first_steps all_steps expected)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE Ostraka::ostraka)
  ostraka_enable_warnings(${example})
  set(test example.${example})
  set(folder ${example}_checkpoint)
  add_test(NAME ${test}.clean COMMAND ${CMAKE_COMMAND} -E rm -rf ${folder})
  ostraka_add_test_run(${test} TARGET ${example} RANKS 4 LABELS examples ARGS ${folder} ${first_steps})
  ostraka_add_test_run(${test}.restart TARGET ${example} RANKS 3 LABELS examples
    ARGS ${folder} ${all_steps})
  set_tests_properties(${test}.clean PROPERTIES FIXTURES_SETUP no_${folder})
  set_tests_properties(${test}.np4 PROPERTIES FIXTURES_REQUIRED no_${folder} FIXTURES_SETUP ${folder})
  set_tests_properties(${test}.restart.np3 PROPERTIES FIXTURES_REQUIRED ${folder}
    PASS_REGULAR_EXPRESSION ${expected})
endfunction()
ostraka_add_restarted_example(heat_equation 30 60 "From step 30 to 60 .*: 0 cells are wrong")

include(OstrakaOtherLibraries)
function(ostraka_add_example_with library example)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE Ostraka::ostraka ${library})
  ostraka_enable_warnings(${example})
  ostraka_add_test_run(example.${example} TARGET ${example} RANKS ${ARGN} LABELS examples)
endfunction()
if(Ostraka_ENABLE_FFTW OR Ostraka_ENABLE_DEVICE_FFT)
  ostraka_add_example_with("" poisson_fft 1 6)
  ostraka_add_example_with("" landau_damping 3)
  ostraka_add_example_with("" gyrokinetic_transpose 6)
  ostraka_add_restarted_example(taylor_green 4 10 "From step 4 to 10 .*: as published")
endif()
if(SCALAPACK_LIBRARY)
  ostraka_add_example_with(${SCALAPACK_LIBRARY} scalapack_solve 3 4)
endif()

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

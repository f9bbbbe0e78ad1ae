add_executable(ostraka_scaling main.cpp workloads.cpp ../harness/race.cpp ../harness/report.cpp)
target_include_directories(ostraka_scaling PRIVATE ..)
target_link_libraries(ostraka_scaling PRIVATE Ostraka::ops)
set_target_properties(ostraka_scaling PROPERTIES UNITY_BUILD ON)
ostraka_enable_warnings(ostraka_scaling)

set(Ostraka_SCALING_RANKS "1;2" CACHE STRING "The rank counts of the scaling runs")
set(Ostraka_STRONG_SIZES 4096 CACHE STRING "Strong scaling: n, for n^2 elements in all")
set(Ostraka_WEAK_SIZES 2048 CACHE STRING "Weak scaling: n, for n^2 elements on each rank")
set(Ostraka_SCALING_RESULTS ${PROJECT_BINARY_DIR}/scaling CACHE PATH "Where the JSON files go")

foreach(mode strong weak)
  string(TOUPPER ${mode} name)
  foreach(size IN LISTS Ostraka_${name}_SIZES)
    foreach(ranks IN LISTS Ostraka_SCALING_RANKS)
      ostraka_add_test_run(scaling.${mode}.${size} TARGET ostraka_scaling RANKS ${ranks}
        LABELS perf scaling TIMEOUT 1800 ARGS ${mode} ${size} ${Ostraka_SCALING_RESULTS})
      set_tests_properties(scaling.${mode}.${size}.np${ranks} PROPERTIES RUN_SERIAL ON)
    endforeach()
  endforeach()
endforeach()

set(plot ${CMAKE_CURRENT_SOURCE_DIR}/plot.py)
if(Ostraka_TEST_PYTHON)
  add_custom_target(scaling_plot COMMENT "Plotting ${Ostraka_SCALING_RESULTS}/scaling.png"
    COMMAND ${Ostraka_TEST_PYTHON} ${plot} ${Ostraka_SCALING_RESULTS}
            ${Ostraka_SCALING_RESULTS}/scaling.png)

  # Runs too small to time, which check the results, the files and the plot.
  ostraka_add_test_run(scaling.small TARGET ostraka_scaling RANKS 1 6 ARGS weak 13 small)
  ostraka_add_test_run(scaling.plot TARGET ${Ostraka_TEST_PYTHON} ARGS ${plot} small small.svg)
  set_tests_properties(scaling.small.np1 scaling.small.np6 PROPERTIES FIXTURES_SETUP small_runs)
  set_tests_properties(scaling.plot PROPERTIES FIXTURES_REQUIRED small_runs
    SKIP_REGULAR_EXPRESSION "No module named 'matplotlib'")
endif()

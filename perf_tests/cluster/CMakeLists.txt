# SMPI loads a copy of a module for each rank, so each has its own globals, and size matters.
function(ostraka_add_simulated_module name library)
  add_library(${name} MODULE ${ARGN} start.cpp)
  target_link_libraries(${name} PRIVATE ${library} ostraka_internals)
  # GCC would have all copies share their inline variables.
  target_compile_options(${name} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/unit_tests ..)
  target_link_options(${name} PRIVATE -s LINKER:-Bsymbolic)
  set_target_properties(${name} PROPERTIES PREFIX "" UNITY_BUILD ON
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  ostraka_enable_warnings(${name})
endfunction()

ostraka_add_simulated_module(simulated_race Ostraka::fft race.cpp collectives.cpp grids.cpp growth.cpp
  particles.cpp)
ostraka_add_simulated_module(simulated_answers Ostraka::ostraka answers.cpp effort.cpp sparse_jobs.cpp)

find_package(Python3 REQUIRED)
add_test(NAME simulated.answers
  COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/simulate.py ${PROJECT_BINARY_DIR} check)
set_tests_properties(simulated.answers PROPERTIES TIMEOUT 900)

ostraka_add_test(docs_test SOURCES snippets.cpp LIBRARIES Ostraka::ostraka RANKS 4 LABELS docs)
target_compile_options(docs_test PRIVATE ${ostraka_unoptimized})

# Lists the sources of every program that a test runs, once all tests are known.
function(ostraka_list_run_sources)
  set(run_sources)
  get_property(programs GLOBAL PROPERTY OSTRAKA_TESTED_PROGRAMS)
  foreach(program IN LISTS programs)
    if(TARGET ${program})
      get_target_property(folder ${program} SOURCE_DIR)
      get_target_property(sources ${program} SOURCES)
      foreach(source IN LISTS sources)
        cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${folder} NORMALIZE)
        string(APPEND run_sources "${source}\n")
      endforeach()
    endif()
  endforeach()
  file(WRITE ${PROJECT_BINARY_DIR}/unit_tests/docs/run_sources.txt "${run_sources}")
endfunction()
cmake_language(DEFER DIRECTORY ${PROJECT_SOURCE_DIR} CALL ostraka_list_run_sources)

ostraka_add_test_run(docs.pages TARGET python3 LABELS docs
  ARGS -B ${CMAKE_CURRENT_SOURCE_DIR}/check_pages.py ${PROJECT_SOURCE_DIR} run_sources.txt)
ostraka_add_test_run(docs.checker TARGET python3 LABELS docs
  ARGS -B ${CMAKE_CURRENT_SOURCE_DIR}/test_check_pages.py)

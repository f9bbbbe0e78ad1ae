find_package(nlohmann_json REQUIRED)

# Each file of targets/ registers its targets; see fuzz.hpp.
file(GLOB targets CONFIGURE_DEPENDS targets/*.cpp)
add_executable(ostraka_fuzz fuzz.cpp ${targets})
target_include_directories(ostraka_fuzz PRIVATE
  . ${PROJECT_SOURCE_DIR}/packages ${PROJECT_SOURCE_DIR}/packages/io/src)
target_link_libraries(ostraka_fuzz PRIVATE ostraka_internals Ostraka::ops nlohmann_json::nlohmann_json)
target_compile_options(ostraka_fuzz PRIVATE ${ostraka_unoptimized})
set_target_properties(ostraka_fuzz PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
ostraka_enable_warnings(ostraka_fuzz)

if(CMAKE_CXX_FLAGS MATCHES fuzzer-no-link)
  target_sources(ostraka_fuzz PRIVATE libfuzzer_entry.cpp)
  target_link_options(ostraka_fuzz PRIVATE -fsanitize=fuzzer)
else()
  target_sources(ostraka_fuzz PRIVATE seeded_main.cpp)
  ostraka_add_test_run(fuzz TARGET ostraka_fuzz LABELS fuzz
    ENVIRONMENT ASAN_OPTIONS=abort_on_error=1 UBSAN_OPTIONS=abort_on_error=1:print_stacktrace=1)
endif()

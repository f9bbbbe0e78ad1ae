find_package(CLI11 2 REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
add_executable(ostraka_cli ${sources})
set_target_properties(ostraka_cli PROPERTIES OUTPUT_NAME ostraka)
target_include_directories(ostraka_cli PRIVATE src)
target_link_libraries(ostraka_cli PRIVATE Ostraka::ostraka CLI11::CLI11 nlohmann_json::nlohmann_json)
ostraka_enable_warnings(ostraka_cli)
ostraka_compile_together(ostraka_cli src src/commands src/einsum src/move src/reshard src/svg)

if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  # It runs once, and optimising CLI11 takes longer than building the rest of the program.
  set_source_files_properties(src/command_line.cpp PROPERTIES COMPILE_OPTIONS "${ostraka_unoptimized}")
endif()

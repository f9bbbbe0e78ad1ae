cmake_minimum_required(VERSION 3.22)
project(UsesOstraka LANGUAGES CXX)

if(EXISTS ${PROJECT_SOURCE_DIR}/ostraka)
  add_subdirectory(ostraka EXCLUDE_FROM_ALL)
else()
  find_package(Ostraka 0.1 REQUIRED)
endif()

add_executable(first_program first_program.cpp)
target_link_libraries(first_program PRIVATE Ostraka::ostraka)

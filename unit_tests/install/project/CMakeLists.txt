cmake_minimum_required(VERSION 3.22)
project(UsesOstraka LANGUAGES CXX)

find_package(Ostraka 0.1 REQUIRED)

add_executable(first_program first_program.cpp)
target_link_libraries(first_program PRIVATE Ostraka::ostraka)

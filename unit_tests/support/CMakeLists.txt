find_package(Catch2 REQUIRED)
find_package(nlohmann_json REQUIRED)
string(REPLACE -O1 -O0 CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

add_library(ostraka_test_support STATIC session.cpp vectors.cpp)
target_include_directories(ostraka_test_support PUBLIC ${PROJECT_SOURCE_DIR}/unit_tests)
target_link_libraries(ostraka_test_support PUBLIC ostraka_internals Catch2::Catch2 nlohmann_json::nlohmann_json)
target_compile_definitions(ostraka_test_support PUBLIC OSTRAKA_CATCH_MAJOR=${Catch2_VERSION_MAJOR})
# nvcc_wrapper loses the quotes of a definition.
file(CONFIGURE OUTPUT default_vectors.hpp
  CONTENT "#define OSTRAKA_DEFAULT_VECTORS \"${PROJECT_SOURCE_DIR}/unit_tests/data\"\n")
target_include_directories(ostraka_test_support PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

add_library(ostraka_serial_main STATIC serial_main.cpp)
target_link_libraries(ostraka_serial_main PUBLIC ostraka_test_support)

foreach(target ostraka_test_support ostraka_serial_main)
  ostraka_enable_warnings(${target})
  ostraka_compile_for_host(${target})
endforeach()

if(NOT Ostraka_KERNELS_ONLY)
  add_library(ostraka_mpi_main OBJECT mpi_main.cpp yielding_collectives.cpp)
  target_link_libraries(ostraka_mpi_main PUBLIC ostraka_test_support MPI::MPI_CXX Kokkos::kokkos)
  ostraka_enable_warnings(ostraka_mpi_main)
endif()

# In place of CMake's own module: SimGrid's SMPI, which runs all ranks in one process on a
# simulated clock.
find_path(SMPI_INCLUDE_DIR smpi.h PATH_SUFFIXES smpi)
find_library(SMPI_LIBRARY simgrid)
find_program(SMPI_RUN smpirun)
include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(MPI REQUIRED_VARS SMPI_LIBRARY SMPI_INCLUDE_DIR SMPI_RUN)

if(MPI_FOUND AND NOT TARGET MPI::MPI_CXX)
  add_library(MPI::MPI_CXX UNKNOWN IMPORTED GLOBAL)
  set_target_properties(MPI::MPI_CXX PROPERTIES
    IMPORTED_LOCATION ${SMPI_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${SMPI_INCLUDE_DIR})
endif()

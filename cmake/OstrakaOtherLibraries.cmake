# ScaLAPACK and FFTW's MPI plans, for the examples and benchmarks that can use them.
include_guard()

# The system's parallel libraries are built for its default MPI.
if(NOT MPI_EXECUTABLE_SUFFIX)
  find_library(SCALAPACK_LIBRARY NAMES scalapack-openmpi scalapack)
  find_library(FFTW_MPI_LIBRARY fftw3_mpi)
endif()

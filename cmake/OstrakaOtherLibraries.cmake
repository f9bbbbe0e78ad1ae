# ScaLAPACK and FFTW, for the examples and benchmarks that can use them.
include_guard()

find_path(FFTW_INCLUDE_DIR fftw3.h)
find_library(FFTW_LIBRARY fftw3)
# The system's parallel libraries are built for its default MPI.
if(NOT MPI_EXECUTABLE_SUFFIX)
  find_library(SCALAPACK_LIBRARY NAMES scalapack-openmpi scalapack)
  find_library(FFTW_MPI_LIBRARY fftw3_mpi)
endif()

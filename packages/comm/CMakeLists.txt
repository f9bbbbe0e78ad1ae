ostraka_add_package(comm DEPENDS plan LIBRARIES MPI::MPI_CXX UNITY_FOLDERS src)

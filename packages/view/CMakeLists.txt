ostraka_add_package(view DEPENDS comm LIBRARIES Kokkos::kokkos)

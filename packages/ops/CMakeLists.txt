ostraka_add_package(ops DEPENDS view UNITY_FOLDERS src src/local src/local/portable)
target_link_libraries(ostraka_ops PRIVATE Ostraka::kokkos_kernels ${CMAKE_DL_LIBS})

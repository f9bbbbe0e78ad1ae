ostraka_add_package(ops DEPENDS io UNITY_FOLDERS src src/local src/local/portable
  src/einsum src/einsum/plan)
target_link_libraries(ostraka_ops PRIVATE Ostraka::kokkos_kernels ${CMAKE_DL_LIBS})
# Operations run the engine's moves on parts of tensors, and borrow its workspace.
target_include_directories(ostraka_ops PRIVATE ../view/src)

ostraka_add_package(view DEPENDS comm LIBRARIES Kokkos::kokkos
  UNITY_FOLDERS src src/engine src/kernels src/kernels/device)
target_compile_definitions(ostraka_view PRIVATE OSTRAKA_VERSION="${PROJECT_VERSION}")

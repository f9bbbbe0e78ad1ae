ostraka_add_package(view DEPENDS comm LIBRARIES Kokkos::kokkos
  UNITY_FOLDERS src src/engine src/interop src/kernels src/kernels/device src/kernels/host)
# Intrinsics stay apart from the headers of Kokkos.
set_source_files_properties(src/kernels/host/avx2.cpp src/kernels/host/avx2_convert.cpp
  PROPERTIES UNITY_GROUP avx2)
target_compile_definitions(ostraka_view PRIVATE OSTRAKA_VERSION="${PROJECT_VERSION}")

ostraka_add_package(view DEPENDS comm kernels UNITY_FOLDERS src src/engine src/interop src/rows)
target_compile_definitions(ostraka_view PRIVATE OSTRAKA_VERSION="${PROJECT_VERSION}")

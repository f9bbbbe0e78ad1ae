ostraka_add_package(view DEPENDS comm kernels UNITY_FOLDERS src src/engine src/interop src/rows)

ostraka_add_package(moe DEPENDS graph UNITY_FOLDERS src/dispatch)
# Tokens travel through the engine's workspace, and its kernels read the routing.
target_include_directories(ostraka_moe PRIVATE ../view/src)

ostraka_add_package(moe DEPENDS graph UNITY_FOLDERS src src/dispatch src/gating src/layer)
# Tokens travel through the engine's workspace, and its kernels read the routing.
# The layer runs the kernels of einsum and of elementwise operations on its own buffers.
target_include_directories(ostraka_moe PRIVATE ../view/src ../ops/src)

ostraka_add_package(graph DEPENDS ops UNITY_FOLDERS src src/compile)
# The compiler weighs moves and words its errors as operations do.
target_include_directories(ostraka_graph PRIVATE ../view/src ../ops/src)

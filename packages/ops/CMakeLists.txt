ostraka_add_package(ops DEPENDS io
  UNITY_FOLDERS src src/einsum src/einsum/plan src/index src/layers src/math src/shape)

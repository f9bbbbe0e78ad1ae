# Without a device these run on the NCCL double's streams.
if(NOT TARGET nccl_double)
  set(device_label gpu)
endif()
ostraka_add_test(device_test SOURCES activity.cpp activity_test.cpp instances_test.cpp
  LIBRARIES Ostraka::ostraka RANKS 1 2 LABELS ${device_label})
set_target_properties(device_test PROPERTIES UNITY_BUILD ON)
if(TARGET nccl_double)
  target_link_libraries(device_test PRIVATE nccl_double)
  target_compile_definitions(device_test PRIVATE OSTRAKA_HAS_NCCL_DOUBLE)
endif()

ostraka_add_test(interop_test
  SOURCES ../view/test_tensor.cpp random_halos.cpp random_boxes.cpp property_test.cpp
          boxes_test.cpp libraries_test.cpp halo_test.cpp migration_test.cpp fields_test.cpp
  LIBRARIES Ostraka::ostraka RANKS 4
  ENVIRONMENT ${OSTRAKA_LATE_PROBES})
set_target_properties(interop_test PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 4)
ostraka_add_test_run(interop_property TARGET interop_test RANKS 1 6 ARGS [property])
ostraka_add_test_run(interop_gpu TARGET interop_test RANKS 4 LABELS gpu)

include(OstrakaOtherLibraries)
if(SCALAPACK_LIBRARY)
  target_sources(interop_test PRIVATE blacs_test.cpp)
  target_link_libraries(interop_test PRIVATE ${SCALAPACK_LIBRARY})
endif()

if(TARGET nccl_double)
  target_link_libraries(interop_test PRIVATE nccl_double)
  target_compile_definitions(interop_test PRIVATE HAVE_NCCL_DOUBLE)
  ostraka_add_test_run(interop_nccl TARGET interop_test RANKS 4 ARGS [nccl])
endif()

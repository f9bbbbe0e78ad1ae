ostraka_add_package(comm DEPENDS plan LIBRARIES MPI::MPI_CXX UNITY_FOLDERS src)
ostraka_compile_for_host(ostraka_comm)

if(Ostraka_TRANSPORT STREQUAL NCCL)
  if(NOT Kokkos_DEVICES MATCHES "CUDA|HIP")
    message(FATAL_ERROR "Ostraka_TRANSPORT=NCCL needs a Kokkos with CUDA or HIP, but the one in "
                        "${Kokkos_DIR} has ${Kokkos_DEVICES}. Put the prefix of one that has it "
                        "in CMAKE_PREFIX_PATH.")
  endif()
  find_package(NCCL 2.14 REQUIRED)  # the first whose calls need not block
  target_sources(ostraka_comm PRIVATE nccl/nccl_communicator.cpp nccl/nccl_transport.cpp)
  target_compile_definitions(ostraka_comm PRIVATE OSTRAKA_USE_NCCL)
  target_link_libraries(ostraka_comm PRIVATE NCCL::NCCL)
endif()

# Tests spend more time compiling than running. The last -O wins.
string(APPEND CMAKE_CXX_FLAGS_RELEASE " -O1")

add_subdirectory(support)
add_subdirectory(sharding)
add_subdirectory(plan)
add_subdirectory(comm)
add_subdirectory(view)
add_subdirectory(io)
add_subdirectory(ops)
if(Ostraka_ENABLE_CLI)
  add_subdirectory(cli)
endif()
add_subdirectory(install)

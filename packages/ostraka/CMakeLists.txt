add_library(ostraka INTERFACE)
add_library(Ostraka::ostraka ALIAS ostraka)
target_include_directories(ostraka INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(ostraka INTERFACE Ostraka::moe Ostraka::fft)

add_library(ostraka INTERFACE)
add_library(Ostraka::ostraka ALIAS ostraka)
target_include_directories(ostraka INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  $<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(ostraka INTERFACE Ostraka::moe Ostraka::fft)

set(options)
foreach(option HDF5 NPZ FFTW DEVICE_FFT DEVICE_BLAS)
  set(OSTRAKA_ENABLE_${option} ${Ostraka_ENABLE_${option}})
  if(Ostraka_ENABLE_${option})
    list(APPEND options ${option})
  endif()
endforeach()
string(COMPARE EQUAL ${Ostraka_TRANSPORT} NCCL OSTRAKA_ENABLE_NCCL)
configure_file(version.hpp.in include/ostraka/version.hpp)
list(JOIN options " " options)
target_compile_definitions(ostraka_view PRIVATE OSTRAKA_VERSION_TEXT="${PROJECT_VERSION}"
  OSTRAKA_OPTIONS_TEXT="${options}")

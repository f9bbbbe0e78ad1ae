# Sets the option Ostraka_ENABLE_NPZ, and with it the target Ostraka::libzip. libzip's own CMake
# package is not used: Debian's fails unless the library's programs are installed too.
find_path(LIBZIP_INCLUDE_DIR zip.h)
find_library(LIBZIP_LIBRARY zip)
mark_as_advanced(LIBZIP_INCLUDE_DIR LIBZIP_LIBRARY)
set(ostraka_libzip_found FALSE)
if(LIBZIP_INCLUDE_DIR AND LIBZIP_LIBRARY)
  set(ostraka_libzip_found TRUE)
endif()
option(Ostraka_ENABLE_NPZ "Read NumPy's .npz files, through libzip" ${ostraka_libzip_found})

if(Ostraka_ENABLE_NPZ)
  if(NOT ostraka_libzip_found)
    message(FATAL_ERROR
      "Ostraka_ENABLE_NPZ is on, but libzip was not found; put its prefix in CMAKE_PREFIX_PATH.")
  endif()
  add_library(Ostraka::libzip INTERFACE IMPORTED GLOBAL)
  target_include_directories(Ostraka::libzip INTERFACE ${LIBZIP_INCLUDE_DIR})
  target_link_libraries(Ostraka::libzip INTERFACE ${LIBZIP_LIBRARY})
endif()

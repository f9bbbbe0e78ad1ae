include_guard()

# Debian's Kokkos 3.4 names an include folder that does not exist, which CMake refuses, and the
# right one only in Kokkos_INCLUDE_DIRS. Installed too, since users' projects meet the same target.
function(ostraka_repair_kokkos_target)
  get_target_property(folders Kokkos::kokkos INTERFACE_INCLUDE_DIRECTORIES)
  if(NOT folders OR NOT Kokkos_INCLUDE_DIRS)
    return()
  endif()
  set(repaired)
  foreach(folder IN LISTS folders)
    if(IS_ABSOLUTE "${folder}" AND NOT EXISTS "${folder}")
      foreach(actual IN LISTS Kokkos_INCLUDE_DIRS)
        cmake_path(NORMAL_PATH actual)
        list(APPEND repaired ${actual})
      endforeach()
    else()
      list(APPEND repaired ${folder})
    endif()
  endforeach()
  set_target_properties(Kokkos::kokkos PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${repaired}")
endfunction()

# Makes Ostraka::kokkos_kernels after find_package(KokkosKernels). The Kokkos Kernels of Trilinos 13
# has no target that carries its include folder, only variables.
function(ostraka_add_kokkos_kernels_target)
  if(TARGET Ostraka::kokkos_kernels)
    return()
  endif()
  add_library(Ostraka::kokkos_kernels INTERFACE IMPORTED)
  if(TARGET Kokkos::kokkoskernels)
    target_link_libraries(Ostraka::kokkos_kernels INTERFACE Kokkos::kokkoskernels)
  else()
    target_include_directories(Ostraka::kokkos_kernels INTERFACE ${KokkosKernels_INCLUDE_DIRS})
    target_link_libraries(Ostraka::kokkos_kernels
      INTERFACE ${KokkosKernels_LIBRARIES} ${KokkosKernels_TPL_LIBRARIES})
  endif()
endfunction()

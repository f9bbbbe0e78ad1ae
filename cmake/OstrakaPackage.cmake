include_guard()

# The formulas count on IEEE arithmetic in the order written. These options follow CMAKE_CXX_FLAGS and
# those of a parent project's directories, so they undo -ffast-math, -Ofast and icpx's default model
# for this project's targets alone.
set(ieee_arithmetic)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  set(ieee_arithmetic -fno-fast-math -fno-unsafe-math-optimizations)
elseif(CMAKE_CXX_COMPILER_ID STREQUAL IntelLLVM)
  set(ieee_arithmetic -fno-fast-math -fp-model=precise -Wno-overriding-option)
elseif(CMAKE_CXX_COMPILER_ID MATCHES Clang)
  set(ieee_arithmetic -ffp-contract=on -fno-fast-math)  # the default, or it warns of the change
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${ieee_arithmetic}>")
# Linking with fast math would make the whole process flush subnormal numbers to zero.
add_link_options("$<$<LINK_LANGUAGE:CXX>:${ieee_arithmetic}>")

# Options that override the build's own level. nvcc_wrapper warns of a second one, so it gets none.
set(ostraka_unoptimized)
set(ostraka_fully_optimized)
if(NOT CMAKE_CXX_COMPILER MATCHES nvcc_wrapper)
  set(ostraka_unoptimized -O0)
  set(ostraka_fully_optimized -O3)
endif()

# ostraka_enable_warnings(<target>)
function(ostraka_enable_warnings target)
  if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang|IntelLLVM")
    target_compile_options(${target} PRIVATE -Wall -Wextra)
    if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION MATCHES "^12")
      # It sees overlapping copies in `"text" + std::string` (GCC bug 105329).
      target_compile_options(${target} PRIVATE -Wno-restrict)
    endif()
    if(CMAKE_CXX_COMPILER_ID MATCHES "Clang|IntelLLVM" AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 19)
      # It blames callers for what `std::stable_sort` does in libstdc++ before 14.
      target_compile_options(${target} PRIVATE -Wno-deprecated-declarations)
    endif()
    if(Ostraka_WARNINGS_AS_ERRORS)
      target_compile_options(${target} PRIVATE -Werror)
    endif()
  endif()
endfunction()

# ostraka_compile_together(<target> <folder>...)
#
# Makes one translation unit of each folder's sources, so that heavy headers are read once and hot
# paths are inlined across files.
function(ostraka_compile_together target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  foreach(folder IN LISTS ARGN)
    file(GLOB group ${folder}/*.cpp)
    string(MAKE_C_IDENTIFIER ${folder} group_name)
    set_source_files_properties(${group} PROPERTIES UNITY_GROUP ${group_name})
  endforeach()
endfunction()

# ostraka_compile_for_host(<target>)
#
# Keeps a target that does not use Kokkos from nvcc.
function(ostraka_compile_for_host target)
  if(CMAKE_CXX_COMPILER MATCHES nvcc_wrapper)
    target_compile_options(${target} PRIVATE --host-only)
    target_link_options(${target} PRIVATE --host-only)
  endif()
endfunction()

# ostraka_compile_as_library(<target>)
function(ostraka_compile_as_library target)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  ostraka_enable_warnings(${target})
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    # Otherwise position-independent code may not inline one exported function into another.
    target_compile_options(${target} PRIVATE -fno-semantic-interposition)
  endif()

  if(Ostraka_SANITIZE)
    # Programs keep their usual flags, so a compiler cache has them from the plain build. A null or
    # stray pointer is caught where it is used, and checking it earlier is slow to compile.
    target_compile_options(${target} PRIVATE -O0 -fsanitize=address,undefined
      -fno-sanitize=null,pointer-overflow,vptr -fno-sanitize-recover=all)
    target_link_options(${target} PUBLIC -fsanitize=address,undefined)
  endif()
endfunction()

# ostraka_add_package(<name> [DEPENDS <package>...] [LIBRARIES <target>...]
#                     [PRIVATE_HEADER_LIBRARIES <target>...] [UNITY_FOLDERS <folder>...]
#                     [OWN_TARGETS_IN <folder>])
#
# Makes the library ostraka_<name>, or Ostraka::<name>, from this folder. Users see include/, and
# nobody else sees src/. The target ostraka_<name>_internal gives later packages and tests the headers
# in internal/. Users need LIBRARIES too; they never see PRIVATE_HEADER_LIBRARIES.
# UNITY_FOLDERS go to ostraka_compile_together. The sources in OWN_TARGETS_IN are left out.
function(ostraka_add_package name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "OWN_TARGETS_IN" "DEPENDS;LIBRARIES;PRIVATE_HEADER_LIBRARIES;UNITY_FOLDERS")
  set(target ostraka_${name})

  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
  if(arg_OWN_TARGETS_IN)
    list(FILTER sources EXCLUDE REGEX "/${arg_OWN_TARGETS_IN}/[^/]*$")
  endif()
  add_library(${target} ${sources})
  add_library(Ostraka::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES
    EXPORT_NAME ${name}
    VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

  ostraka_compile_together(${target} ${arg_UNITY_FOLDERS})
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target}
    PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
    PRIVATE src)
  add_library(${target}_internal INTERFACE)
  target_include_directories(${target}_internal INTERFACE internal)
  foreach(package IN LISTS arg_DEPENDS)
    target_link_libraries(${target}_internal INTERFACE ostraka_${package}_internal)
  endforeach()
  list(TRANSFORM arg_DEPENDS PREPEND Ostraka::)
  target_link_libraries(${target} PUBLIC ${arg_DEPENDS} ${arg_LIBRARIES})
  foreach(library IN ITEMS ${target}_internal ${arg_PRIVATE_HEADER_LIBRARIES})
    target_link_libraries(${target} PRIVATE $<BUILD_INTERFACE:${library}>)
  endforeach()
  ostraka_compile_as_library(${target})
  set_property(GLOBAL APPEND PROPERTY OSTRAKA_PACKAGES ${name})
endfunction()

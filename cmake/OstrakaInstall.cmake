# Installs every package, and the files that find_package(Ostraka) reads. They name the prefix only by
# relative paths, so it may be moved.
include(CMakePackageConfigHelpers)

set(config_dir ${CMAKE_INSTALL_LIBDIR}/cmake/Ostraka)
get_property(packages GLOBAL PROPERTY OSTRAKA_PACKAGES)
list(TRANSFORM packages PREPEND ostraka_ OUTPUT_VARIABLE installables)

install(TARGETS ostraka ${installables} EXPORT OstrakaTargets)
install(EXPORT OstrakaTargets NAMESPACE Ostraka:: DESTINATION ${config_dir})
foreach(package IN ITEMS ${packages} ostraka)
  install(DIRECTORY packages/${package}/include/ TYPE INCLUDE)
endforeach()
install(DIRECTORY ${PROJECT_BINARY_DIR}/packages/ostraka/include/ TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)

if(TARGET ostraka_cli)
  install(TARGETS ostraka_cli)
  list(APPEND installables ostraka_cli)
endif()
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_property(TARGET ${installables} APPEND PROPERTY INSTALL_RPATH "$ORIGIN;$ORIGIN/${bin_to_lib}")
set_property(TARGET ${installables} PROPERTY INSTALL_RPATH_USE_LINK_PATH ON)
add_custom_target(ostraka_installables)
add_dependencies(ostraka_installables ${installables})

configure_package_config_file(cmake/OstrakaConfig.cmake.in OstrakaConfig.cmake
  INSTALL_DESTINATION ${config_dir})
# A program that follows the manual of an earlier version still builds.
write_basic_package_version_file(OstrakaConfigVersion.cmake COMPATIBILITY SameMajorVersion)
file(GLOB find_modules CONFIGURE_DEPENDS cmake/Find*.cmake)
install(FILES
  ${PROJECT_BINARY_DIR}/OstrakaConfig.cmake
  ${PROJECT_BINARY_DIR}/OstrakaConfigVersion.cmake
  cmake/OstrakaDeviceBlas.cmake
  cmake/OstrakaFftLibraries.cmake
  cmake/OstrakaKokkos.cmake
  ${find_modules}
  DESTINATION ${config_dir})

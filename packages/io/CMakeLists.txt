find_package(nlohmann_json 3.9 REQUIRED)
ostraka_add_package(io DEPENDS view PRIVATE_HEADER_LIBRARIES nlohmann_json::nlohmann_json
  UNITY_FOLDERS src src/formats src/parts src/save hdf5)

find_package(Iconv REQUIRED)
target_link_libraries(ostraka_io PRIVATE Iconv::Iconv)

if(Ostraka_ENABLE_HDF5)
  target_sources(ostraka_io PRIVATE hdf5/catalogue.cpp hdf5/library.cpp hdf5/locking.cpp hdf5/read.cpp
    hdf5/sources.cpp hdf5/write.cpp)
  target_link_libraries(ostraka_io PRIVATE Ostraka::hdf5)
else()
  target_sources(ostraka_io PRIVATE hdf5/absent.cpp)
endif()

if(Ostraka_ENABLE_NPZ)
  target_sources(ostraka_io PRIVATE npz/archive.cpp)
  target_link_libraries(ostraka_io PRIVATE Ostraka::libzip)
else()
  target_sources(ostraka_io PRIVATE npz/absent.cpp)
endif()
# One more translation unit would read Kokkos's headers once more.
set_source_files_properties(npz/archive.cpp npz/absent.cpp PROPERTIES UNITY_GROUP hdf5)

# The time goes to the system and to the engine, so -O3 would only slow the build.
string(REPLACE -O3 -O2 CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

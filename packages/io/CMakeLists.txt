find_package(nlohmann_json 3.9 REQUIRED)
ostraka_add_package(io DEPENDS view PRIVATE_HEADER_LIBRARIES nlohmann_json::nlohmann_json
  UNITY_FOLDERS src)

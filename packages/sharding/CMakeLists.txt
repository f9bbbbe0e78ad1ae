ostraka_add_package(sharding UNITY_FOLDERS src)

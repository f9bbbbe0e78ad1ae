ostraka_add_package(plan DEPENDS sharding UNITY_FOLDERS src)

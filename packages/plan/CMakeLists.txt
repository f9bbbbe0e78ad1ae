ostraka_add_package(plan DEPENDS sharding)

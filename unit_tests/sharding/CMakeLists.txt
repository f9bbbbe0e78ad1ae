# Tests of the sharding package; cmake/OstrakaTest.cmake describes ostraka_add_test.

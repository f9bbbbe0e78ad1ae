# Tests of the plan package; cmake/OstrakaTest.cmake describes ostraka_add_test.

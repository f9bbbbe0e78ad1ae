# Tests of the view package; cmake/OstrakaTest.cmake describes ostraka_add_test.

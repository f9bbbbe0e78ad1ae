# Tests of the comm package; cmake/OstrakaTest.cmake describes ostraka_add_test.

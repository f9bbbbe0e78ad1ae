ostraka_add_test(io_test SOURCES load_test.cpp LIBRARIES Ostraka::io RANKS 1 4 LABELS io)

if(NOT CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang|IntelLLVM")
  return()
endif()

# As a parent project or Spack passes them: formulas_test.cpp must get the library's model all the same.
string(APPEND CMAKE_CXX_FLAGS " -funsafe-math-optimizations -ffinite-math-only")
ostraka_add_test(fast_math_test SOURCES formulas_test.cpp user_code.cpp LIBRARIES Ostraka::ops)
# As a user compiles the public headers.
set_source_files_properties(user_code.cpp PROPERTIES COMPILE_OPTIONS "${ostraka_fully_optimized};-ffast-math")

add_library(ostraka_interrupter MODULE interrupt.cpp ../io/file_calls.cpp)
target_include_directories(ostraka_interrupter PRIVATE ../io)
target_link_libraries(ostraka_interrupter PRIVATE ${CMAKE_DL_LIBS})
ostraka_enable_warnings(ostraka_interrupter)
ostraka_compile_for_host(ostraka_interrupter)

list(JOIN MPIEXEC_PREFLAGS " " preflags)
set(environment OSTRAKA_PROGRAM=$<TARGET_FILE:ostraka_cli>
  "OSTRAKA_LAUNCHER=${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} {ranks} ${preflags}")
foreach(suite calibrate show_and_plan redistribute einsum files npz reshard losses hdf5
    hdf5_storage interrupted model)
  ostraka_add_test_run(cli.${suite} TARGET ${python} LABELS cli TIMEOUT 1200
    ARGS -B ${CMAKE_CURRENT_SOURCE_DIR}/test_${suite}.py
    ENVIRONMENT ${environment} OSTRAKA_INTERRUPTER=$<TARGET_FILE:ostraka_interrupter>)
endforeach()

if(TARGET gpt2)
  foreach(model tiny distilgpt2)
    ostraka_add_test_run(example.gpt2.${model} TARGET ${python} LABELS examples TIMEOUT 1200
      ARGS -B ${CMAKE_CURRENT_SOURCE_DIR}/test_gpt2.py ${model}
      ENVIRONMENT ${environment} OSTRAKA_GPT2=$<TARGET_FILE:gpt2>)
  endforeach()
  set_tests_properties(example.gpt2.distilgpt2 PROPERTIES DEPENDS cli.model)
endif()

# The target gpu_bundle packs the tests and benchmarks with the label gpu, and a script that runs
# them, for a machine that has a GPU and the same libraries but no build.
get_property(programs GLOBAL PROPERTY OSTRAKA_GPU_PROGRAMS)
get_property(bundled_runs GLOBAL PROPERTY OSTRAKA_GPU_RUNS)
list(REMOVE_DUPLICATES programs)
list(REVERSE bundled_runs)  # so that the benchmark comes first
list(JOIN bundled_runs "\n" bundled_runs)
list(JOIN OSTRAKA_MPI_ENVIRONMENT " " mpi_environment)
set(name ostraka-gpu)
set(bundle ${PROJECT_BINARY_DIR}/${name})
configure_file(cmake/gpu_bundle.sh.in ${bundle}/run @ONLY)

set(copies)
foreach(program IN LISTS programs)
  list(APPEND copies COMMAND ${CMAKE_STRIP} -o ${bundle}/${program} $<TARGET_FILE:${program}>)
endforeach()
file(GLOB vectors unit_tests/data/*.jsonl)
# The programs have most of their bytes in common, which only the largest dictionary finds.
add_custom_target(gpu_bundle ${copies}
  COMMAND ${CMAKE_COMMAND} -E copy ${vectors} ${bundle}
  COMMAND ${CMAKE_COMMAND} -E env XZ_OPT=--lzma2=preset=1,dict=192MiB,mf=bt4 tar -cJf ${name}.tar.xz ${name}
  COMMENT "Writing ${bundle}.tar.xz"
  VERBATIM)

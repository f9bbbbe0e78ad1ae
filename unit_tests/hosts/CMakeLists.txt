# Tests of what a cluster adds: a network, ranks that fail, and sizes past 32 bits.
ostraka_add_test(hosts_test SOURCES network_test.cpp fault_test.cpp large_test.cpp
  LIBRARIES Ostraka::view RANKS 2 LABELS large manual ARGS [large])
set_target_properties(hosts_test PROPERTIES UNITY_BUILD ON)

# ostraka_add_hosts_test(<name> <ranks on each host, as in 2,2,1> <what follows mpiexec>...)
function(ostraka_add_hosts_test name ranks)
  ostraka_add_test_run(hosts.${name} TARGET bash LABELS hosts TIMEOUT 120
    ENVIRONMENT OSTRAKA_TEST_ROUNDS=3
    ARGS ${CMAKE_CURRENT_SOURCE_DIR}/on_hosts.sh ${MPIEXEC_EXECUTABLE} ${ranks} ${ARGN})
  set_tests_properties(hosts.${name} PROPERTIES PROCESSORS 2)
endfunction()

ostraka_add_hosts_test(network 2,2 $<TARGET_FILE:hosts_test> [network])
ostraka_add_hosts_test(moves 2,2,1 $<TARGET_FILE:view_test> [property])
ostraka_add_hosts_test(einsum 2,1 $<TARGET_FILE:einsum_test> [property])
ostraka_add_hosts_test(absent 2,2 $<TARGET_FILE:hosts_test> [absent])
ostraka_add_hosts_test(unplugged 2,2 $<TARGET_FILE:hosts_test> [unplugged])
# Open MPI itself ends a job in which a rank dies, unless told not to and no socket is cut by it.
ostraka_add_hosts_test(killed 4 --enable-recovery $<TARGET_FILE:hosts_test> [killed])

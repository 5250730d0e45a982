berth_test(cli_test SOURCES admission_test.cc claims_test.cc explain_test.cc inventory_test.cc
                   peers_test.cc plan_test.cc program_test.cc room_test.cc spare_test.cc
                   top_test.cc workloads_test.cc
           LIBRARIES berth_cli)
target_compile_definitions(cli_test PRIVATE KUBECTL_BERTH="$<TARGET_FILE:kubectl-berth>")
add_dependencies(cli_test kubectl-berth)

gemmsmith_test(cli USES gemmsmith_commands)
target_compile_definitions(cli_test PRIVATE GEMMSMITH_PROGRAM="$<TARGET_FILE:gemmsmith_cli>")
add_dependencies(cli_test gemmsmith_cli)

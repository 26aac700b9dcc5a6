gemmsmith_test(db_commands USES gemmsmith_tuner)
target_compile_definitions(db_commands_test PRIVATE GEMMSMITH_PROGRAM="$<TARGET_FILE:gemmsmith_cli>")
add_dependencies(db_commands_test gemmsmith_cli)

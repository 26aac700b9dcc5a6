gemmsmith_test(library USES gemmsmith_tuner)
target_compile_definitions(
  library_test PRIVATE GEMMSMITH_EXAMPLE="$<TARGET_FILE:gemmsmith_example>"
                       GEMMSMITH_LIBRARY="$<TARGET_FILE:gemmsmith>" GEMMSMITH_PROGRAM="$<TARGET_FILE:gemmsmith_cli>")
add_dependencies(library_test gemmsmith_example gemmsmith_cli)

add_executable(release1_program release1_program.c)
target_include_directories(release1_program BEFORE PRIVATE ../release1/include)
target_link_libraries(release1_program PRIVATE gemmsmith::gemmsmith)

gemmsmith_test(library USES gemmsmith_logs gemmsmith_tuner)
string(REPLACE "," "+" sanitizers "${GEMMSMITH_SANITIZE}") # A comma would end the expression's argument.
target_compile_definitions(
  library_test
  PRIVATE GEMMSMITH_EXAMPLE="$<TARGET_FILE:gemmsmith_example>"
          GEMMSMITH_RELEASE1_PROGRAM="$<TARGET_FILE:release1_program>"
          GEMMSMITH_LIBRARY="$<TARGET_FILE:gemmsmith>"
          GEMMSMITH_PRELOAD="$<TARGET_FILE:gemmsmith_preload>"
          GEMMSMITH_PROGRAM="$<TARGET_FILE:gemmsmith_cli>"
          GEMMSMITH_SANITIZED=$<BOOL:${sanitizers}>)
add_dependencies(library_test gemmsmith_example release1_program gemmsmith_preload gemmsmith_cli)

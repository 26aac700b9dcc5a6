find_package(CLI11 REQUIRED)

gemmsmith_library(gemmsmith_commands EXCEPT main.cpp USES gemmsmith_logs gemmsmith_report gemmsmith_tuner)
target_link_libraries(gemmsmith_commands PUBLIC CLI11::CLI11)
# The parser runs once, and takes far longer to optimise than to run.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)

add_executable(gemmsmith_cli main.cpp)
set_target_properties(gemmsmith_cli PROPERTIES OUTPUT_NAME gemmsmith)
target_link_libraries(gemmsmith_cli PRIVATE gemmsmith_commands)
if(TARGET gemmsmith_mpi)
  add_dependencies(gemmsmith_cli gemmsmith_mpi)
endif()

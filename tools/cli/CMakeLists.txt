find_package(CLI11 REQUIRED)

gemmsmith_library(gemmsmith_commands EXCEPT "(main|usage).cpp"
                  USES gemmsmith_logs gemmsmith_report gemmsmith_tally gemmsmith_tuner)
# The parser runs once, and takes far longer to optimise than to run.
set_source_files_properties(main.cpp usage.cpp PROPERTIES COMPILE_OPTIONS -O0)

include(GNUInstallDirs)
file(RELATIVE_PATH libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_source_files_properties(program/preloaded_run.cpp PROPERTIES COMPILE_DEFINITIONS
                                                                 GEMMSMITH_LIBRARIES_FROM_PROGRAMS="${libraries}")

add_executable(gemmsmith_cli main.cpp usage.cpp)
set_target_properties(gemmsmith_cli PROPERTIES OUTPUT_NAME gemmsmith)
target_link_libraries(gemmsmith_cli PRIVATE gemmsmith_commands CLI11::CLI11)
add_dependencies(gemmsmith_cli gemmsmith_preload)
if(TARGET gemmsmith_mpi)
  add_dependencies(gemmsmith_cli gemmsmith_mpi)
endif()

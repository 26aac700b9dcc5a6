find_package(ZLIB REQUIRED)
add_library(gemmsmith_replay STATIC replay/recording.cpp replay/replay_lab.cpp)
target_link_libraries(gemmsmith_replay PUBLIC gemmsmith_tuner PRIVATE ZLIB::ZLIB)

add_executable(record_replay replay/record_replay.cpp)
target_link_libraries(record_replay PRIVATE gemmsmith_replay)

if(GEMMSMITH_SANITIZE STREQUAL "thread")
  set(selection "~[replay]") # The long replays run on one thread.
endif()
gemmsmith_test(tuner USES gemmsmith_replay ARGS ${selection})
target_compile_definitions(tuner_test PRIVATE GEMMSMITH_PROGRAM="$<TARGET_FILE:gemmsmith_cli>")
add_dependencies(tuner_test gemmsmith_cli)
if(TARGET gemmsmith_mpi AND MPIEXEC_EXECUTABLE)
  set_source_files_properties(command_test.cpp PROPERTIES COMPILE_DEFINITIONS GEMMSMITH_MPIEXEC="${MPIEXEC_EXECUTABLE}")
endif()

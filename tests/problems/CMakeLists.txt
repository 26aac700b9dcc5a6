gemmsmith_test(problems USES gemmsmith_logs)

# Every build compiles the fuzz target; tools/scripts/fuzz_logs.sh links and runs it.
add_library(logs_fuzz_target OBJECT logs_fuzzer.cpp)
target_link_libraries(logs_fuzz_target PUBLIC gemmsmith_logs)
if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
  target_compile_definitions(gemmsmith_logs PRIVATE FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION)
  add_executable(logs_fuzzer)
  target_link_libraries(logs_fuzzer PRIVATE logs_fuzz_target)
  target_link_options(logs_fuzzer PRIVATE -fsanitize=fuzzer)
endif()

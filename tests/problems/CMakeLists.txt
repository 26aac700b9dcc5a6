gemmsmith_test(problems USES gemmsmith_logs)

# tools/fuzz_logs.sh builds and runs this.
if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
  target_compile_definitions(gemmsmith_logs PRIVATE FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION)
  add_executable(logs_fuzzer logs_fuzzer.cpp)
  target_link_libraries(logs_fuzzer PRIVATE gemmsmith_logs)
  target_link_options(logs_fuzzer PRIVATE -fsanitize=fuzzer)
endif()

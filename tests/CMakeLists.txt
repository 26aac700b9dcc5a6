find_package(Catch2 REQUIRED)

add_library(gemmsmith_test_main STATIC main.cpp)
target_compile_options(gemmsmith_test_main PRIVATE -O0)
target_link_libraries(gemmsmith_test_main PUBLIC Catch2::Catch2 PRIVATE gemmsmith_base)

# gemmsmith_test(NAME USES targets... [ARGS words...]): this folder's *_test.cpp files as the program and test NAME_test.
function(gemmsmith_test name)
  cmake_parse_arguments(ARG "" "" "USES;ARGS" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
  add_executable(${name}_test ${sources})
  target_compile_options(${name}_test PRIVATE -O0) # Tests take longer to optimise than to run.
  target_link_libraries(${name}_test PRIVATE gemmsmith_test_main ${ARG_USES})
  add_test(NAME ${name} COMMAND ${name}_test ${ARG_ARGS})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT GEMMSMITH_SOURCE_DIR=${PROJECT_SOURCE_DIR})
endfunction()

# gemmsmith_fuzzer(NAME LIBRARY): every build compiles NAME_fuzzer.cpp; tools/scripts/fuzz_logs.sh links and runs it.
function(gemmsmith_fuzzer name library)
  add_library(${name}_fuzz_target OBJECT ${name}_fuzzer.cpp)
  target_link_libraries(${name}_fuzz_target PUBLIC ${library})
  if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
    target_compile_definitions(${library} PRIVATE FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION)
    add_executable(${name}_fuzzer)
    target_link_libraries(${name}_fuzzer PRIVATE ${name}_fuzz_target)
    target_link_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer)
  endif()
endfunction()

file(GLOB_RECURSE folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
list(FILTER folders INCLUDE REGEX "^[^/]+/CMakeLists.txt$")
list(TRANSFORM folders REPLACE "/CMakeLists.txt" "")
foreach(folder IN LISTS folders)
  add_subdirectory(${folder})
endforeach()

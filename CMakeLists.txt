cmake_minimum_required(VERSION 3.22)
project(gemmsmith VERSION 0.1.0 DESCRIPTION "A GEMM autotuner" LANGUAGES C CXX)

option(GEMMSMITH_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})

include(cmake/settings.cmake)
include(cmake/embed.cmake)

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json 3 REQUIRED)

# Each folder links only the folders above it in this list.
add_subdirectory(problems)
add_subdirectory(solutiondb)
add_subdirectory(codegen)
add_subdirectory(runtime)
add_subdirectory(tuner)
add_subdirectory(tools)
add_subdirectory(examples)

if(GEMMSMITH_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

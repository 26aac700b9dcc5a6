cmake_minimum_required(VERSION 3.22)
project(gemmsmith VERSION 0.1.0 DESCRIPTION "A GEMM autotuner" LANGUAGES C CXX)

# A project that takes this one by FetchContent gets the library alone, which has few dependencies.
option(GEMMSMITH_TOOLS "Build the gemmsmith command, the drop-in and the example" ${PROJECT_IS_TOP_LEVEL})
option(GEMMSMITH_TESTS "Build the tests, which need the tools" ${PROJECT_IS_TOP_LEVEL})

include(cmake/settings.cmake)
include(cmake/embed.cmake)

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json 3 REQUIRED)

# Each folder links only the folders above it in this list.
add_subdirectory(base)
add_subdirectory(problems)
add_subdirectory(solutiondb)
add_subdirectory(runtime)
if(GEMMSMITH_TOOLS)
  add_subdirectory(dropin)
  add_subdirectory(problems/logs)
  add_subdirectory(codegen)
  add_subdirectory(tuner)
  add_subdirectory(tools)
  add_subdirectory(examples)
endif()

if(SKBUILD AND PROJECT_IS_TOP_LEVEL)
  include(cmake/wheel.cmake)
elseif(GEMMSMITH_TOOLS AND PROJECT_IS_TOP_LEVEL)
  include(cmake/package.cmake)
endif()

if(GEMMSMITH_TOOLS AND GEMMSMITH_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

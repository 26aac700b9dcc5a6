# Compiler settings shared by every target.

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  # The hot code is compiled at run time; -O3 here would only slow the build.
  string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  find_program(CCACHE ccache)
  if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
  endif()
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

option(GEMMSMITH_WERROR "Treat warnings as errors" OFF)
# Designated initialisers leave defaulted fields out on purpose. The tables of types and operations are switches.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -Werror=switch $<$<BOOL:${GEMMSMITH_WERROR}>:-Werror>)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict) # g++ 12 reports it inside std::string (GCC bug 105329).
endif()

set(GEMMSMITH_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined")
if(GEMMSMITH_SANITIZE)
  add_compile_options(-fsanitize=${GEMMSMITH_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${GEMMSMITH_SANITIZE})
endif()

# gemmsmith_library(NAME [EXCEPT regex] [USES targets...]): a static library of the sources under this folder.
function(gemmsmith_library name)
  cmake_parse_arguments(ARG "" "EXCEPT" "USES" ${ARGN})
  file(GLOB_RECURSE sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "^${ARG_EXCEPT}$")
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  target_link_libraries(${name} PUBLIC fmt::fmt nlohmann_json::nlohmann_json ${ARG_USES})
endfunction()

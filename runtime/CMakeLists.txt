gemmsmith_library(gemmsmith_runtime RECURSE USES gemmsmith_solutiondb Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(gemmsmith_runtime PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
set_source_files_properties(api/functions.cpp PROPERTIES COMPILE_DEFINITIONS
                                                         GEMMSMITH_VERSION="${PROJECT_VERSION}")

# libgemmsmith.so, which exports the C API and nothing else.
add_library(gemmsmith SHARED api/functions.cpp)
add_library(gemmsmith::gemmsmith ALIAS gemmsmith)
target_include_directories(gemmsmith INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(gemmsmith PRIVATE gemmsmith_runtime)
target_link_options(gemmsmith PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/api/exports.map)
set_target_properties(gemmsmith PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

find_package(Eigen3 REQUIRED NO_MODULE)
gemmsmith_library(gemmsmith_runtime USES gemmsmith_solutiondb Threads::Threads ${CMAKE_DL_LIBS})
target_link_libraries(gemmsmith_runtime PRIVATE Eigen3::Eigen) # For its FP16 type.
target_include_directories(gemmsmith_runtime PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
set_source_files_properties(api/functions.cpp PROPERTIES COMPILE_DEFINITIONS
                                                         GEMMSMITH_VERSION="${PROJECT_VERSION}")

# For our shared libraries, which then need nothing but glibc. Whatever else they brought into a process would
# take the place of the application's own copy, which may be newer. Sanitizers need the shared C++ runtime.
add_library(gemmsmith_self_contained INTERFACE)
if(NOT GEMMSMITH_SANITIZE)
  find_library(GEMMSMITH_SQLITE_ARCHIVE libsqlite3.a REQUIRED)
  add_library(gemmsmith_fmt OBJECT ${PROJECT_SOURCE_DIR}/cmake/static_fmt.cpp)
  target_link_libraries(gemmsmith_fmt PRIVATE fmt::fmt-header-only)
  target_compile_options(gemmsmith_fmt PRIVATE -O2)
  target_sources(gemmsmith_self_contained INTERFACE $<TARGET_OBJECTS:gemmsmith_fmt>)
  target_link_options(gemmsmith_self_contained INTERFACE -static-libstdc++ -static-libgcc LINKER:--as-needed,-z,defs
                      LINKER:--whole-archive,${GEMMSMITH_SQLITE_ARCHIVE},--no-whole-archive)
endif()

# libgemmsmith.so, which exports the C API and nothing else.
add_library(gemmsmith SHARED api/functions.cpp)
add_library(gemmsmith::gemmsmith ALIAS gemmsmith)
target_include_directories(gemmsmith INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(gemmsmith PRIVATE gemmsmith_runtime gemmsmith_self_contained)
target_link_options(gemmsmith PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/api/exports.map)
set_target_properties(gemmsmith PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

# The counts of calls, which the drop-in writes and the command reads.
add_library(gemmsmith_tally STATIC tally.cpp)
target_link_libraries(gemmsmith_tally PUBLIC gemmsmith_base)

find_package(Eigen3 REQUIRED NO_MODULE) # For its FP16 type.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/tally\\.cpp$")
add_library(gemmsmith_preload_objects OBJECT ${sources})
target_link_libraries(gemmsmith_preload_objects PUBLIC gemmsmith_runtime gemmsmith_tally PRIVATE Eigen3::Eigen)
target_link_options(gemmsmith_preload_objects INTERFACE
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
# Our dlsym must end in a tail call, and sanitizers call it before they are ready.
set_source_files_properties(dlsym.cpp PROPERTIES COMPILE_OPTIONS "-fno-sanitize=all;$<$<CXX_COMPILER_ID:GNU>:-O2>")

add_library(gemmsmith_preload SHARED)
target_link_libraries(gemmsmith_preload PRIVATE gemmsmith_preload_objects gemmsmith_self_contained)
set_target_properties(gemmsmith_preload PROPERTIES OUTPUT_NAME gemmsmith-preload)

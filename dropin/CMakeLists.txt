file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(gemmsmith_preload_objects OBJECT ${sources})
target_link_libraries(gemmsmith_preload_objects PUBLIC gemmsmith_runtime)
target_link_options(gemmsmith_preload_objects INTERFACE
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

add_library(gemmsmith_preload SHARED)
target_link_libraries(gemmsmith_preload PRIVATE gemmsmith_preload_objects gemmsmith_self_contained)
set_target_properties(gemmsmith_preload PROPERTIES OUTPUT_NAME gemmsmith-preload)

# What the Python package holds beside its modules. Only the linking differs from other builds, so a compiler
# cache serves both.

# Like the libraries, the wheel's command needs nothing but glibc.
find_library(GEMMSMITH_YAML_ARCHIVE libyaml-cpp.a REQUIRED)
find_library(GEMMSMITH_ZLIB_ARCHIVE libz.a REQUIRED)
target_link_libraries(gemmsmith_cli PRIVATE gemmsmith_self_contained)
target_link_options(
  gemmsmith_cli PRIVATE LINKER:--exclude-libs,ALL
  "LINKER:SHELL:--whole-archive ${GEMMSMITH_YAML_ARCHIVE} ${GEMMSMITH_ZLIB_ARCHIVE} --no-whole-archive")

set(programs gemmsmith_cli gemmsmith gemmsmith_preload)
foreach(program IN LISTS programs)
  # Unused parts of the C++ runtime would ask for a newer glibc.
  target_link_options(${program} PRIVATE LINKER:--gc-sections)
endforeach()
# A wheel cannot hold the links that a versioned name needs.
set_property(TARGET gemmsmith PROPERTY VERSION)
set_property(TARGET gemmsmith PROPERTY SOVERSION)

install(TARGETS ${programs} RUNTIME DESTINATION bin LIBRARY DESTINATION lib)
install(DIRECTORY problems/workloads solutiondb/tuned DESTINATION share)

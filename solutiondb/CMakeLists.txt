find_package(SQLite3 REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

# Kernel records, the kernel argument and solutions: all that the generator needs.
add_library(gemmsmith_solutions STATIC solution.cpp)
target_link_libraries(gemmsmith_solutions PUBLIC gemmsmith_problems)

# The store and its text form.
gemmsmith_library(gemmsmith_solutiondb RECURSE USES gemmsmith_solutions SQLite::SQLite3)
get_target_property(sources gemmsmith_solutiondb SOURCES)
list(FILTER sources EXCLUDE REGEX "/solution\\.cpp$")
set_target_properties(gemmsmith_solutiondb PROPERTIES SOURCES "${sources}")
target_include_directories(gemmsmith_solutiondb SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})

gemmsmith_embed(gemmsmith_solutiondb schema_files ${CMAKE_CURRENT_SOURCE_DIR}/schema.sql)

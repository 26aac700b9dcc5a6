find_package(SQLite3 REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

# Kernel records, the kernel argument and solutions: all that the generator needs.
add_library(gemmsmith_solutions STATIC kernel.cpp solution.cpp)
target_link_libraries(gemmsmith_solutions PUBLIC gemmsmith_problems)

# The store and its text form.
gemmsmith_library(gemmsmith_solutiondb EXCEPT "(kernel|solution).cpp" USES gemmsmith_solutions SQLite::SQLite3)
target_include_directories(gemmsmith_solutiondb SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})

gemmsmith_embed(gemmsmith_solutiondb schema_files ${CMAKE_CURRENT_SOURCE_DIR}/schema.sql)

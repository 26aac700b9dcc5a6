find_package(SQLite3 REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_path(ZSTD_INCLUDE_DIR zstd.h REQUIRED)
find_library(ZSTD_LIBRARY zstd REQUIRED)

gemmsmith_library(gemmsmith_solutiondb RECURSE USES gemmsmith_problems SQLite::SQLite3)
target_include_directories(gemmsmith_solutiondb SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR} ${ZSTD_INCLUDE_DIR})
target_link_libraries(gemmsmith_solutiondb PRIVATE ${ZSTD_LIBRARY})

file(GLOB schema_files CONFIGURE_DEPENDS schema/*.sql)
gemmsmith_embed(gemmsmith_solutiondb schema_files ${schema_files})

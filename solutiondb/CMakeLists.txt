find_package(SQLite3 REQUIRED)
gemmsmith_library(gemmsmith_solutiondb USES gemmsmith_problems SQLite::SQLite3)

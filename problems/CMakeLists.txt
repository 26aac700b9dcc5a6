gemmsmith_library(gemmsmith_problems EXCEPT logs/.* USES gemmsmith_base)

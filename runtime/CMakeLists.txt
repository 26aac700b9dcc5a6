gemmsmith_library(gemmsmith_runtime RECURSE USES gemmsmith_solutiondb Threads::Threads ${CMAKE_DL_LIBS})

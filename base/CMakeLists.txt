gemmsmith_library(gemmsmith_base RECURSE USES Threads::Threads ${CMAKE_DL_LIBS})

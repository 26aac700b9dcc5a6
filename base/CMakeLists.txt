gemmsmith_library(gemmsmith_base USES Threads::Threads ${CMAKE_DL_LIBS})

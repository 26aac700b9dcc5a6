gemmsmith_library(gemmsmith_problems USES ${CMAKE_DL_LIBS})

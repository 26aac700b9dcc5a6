# The test programs of the reference BLAS, with our routines preloaded in place of its own.
add_library(fortran_blas_shim MODULE shim.cpp)
target_include_directories(fortran_blas_shim PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(fortran_blas_shim PRIVATE gemmsmith::gemmsmith)

gemmsmith_test(blas USES gemmsmith_tuner)
add_dependencies(blas_test fortran_blas_shim)
target_compile_definitions(blas_test PRIVATE GEMMSMITH_SHIM="$<TARGET_FILE:fortran_blas_shim>"
                                             REFERENCE_BLAS_FOLDER="/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/blas")

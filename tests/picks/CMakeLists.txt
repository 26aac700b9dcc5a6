# The drop-in knows cuBLASLt by its file's name.
add_library(stand_in_cublaslt MODULE stand_in_cublaslt.cpp)
target_include_directories(stand_in_cublaslt PRIVATE ${PROJECT_SOURCE_DIR})
set_target_properties(stand_in_cublaslt PROPERTIES OUTPUT_NAME cublasLt SUFFIX .so.stand-in)

gemmsmith_test(picks USES gemmsmith_tuner)
add_dependencies(picks_test gemmsmith_cli preload_on_cpu stand_in_vendors stand_in_cublaslt)
target_compile_definitions(
  picks_test PRIVATE GEMMSMITH_PROGRAM="$<TARGET_FILE:gemmsmith_cli>"
                     GEMMSMITH_PRELOAD_ON_CPU="$<TARGET_FILE:preload_on_cpu>"
                     GEMMSMITH_STAND_IN="$<TARGET_FILE:stand_in_vendors>"
                     GEMMSMITH_STAND_IN_CUBLASLT="$<TARGET_FILE:stand_in_cublaslt>")

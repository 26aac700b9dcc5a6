gemmsmith_test(compilers USES gemmsmith_codegen)
target_sources(compilers_test PRIVATE ../cdna/amd_kernel.cpp)

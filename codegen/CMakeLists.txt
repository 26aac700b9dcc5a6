gemmsmith_library(gemmsmith_codegen USES gemmsmith_solutions Threads::Threads)
target_include_directories(gemmsmith_codegen SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})

file(GLOB_RECURSE kernel_files CONFIGURE_DEPENDS kernels/*)
gemmsmith_embed(gemmsmith_codegen kernel_files ${kernel_files} ${PROJECT_SOURCE_DIR}/solutiondb/kernel_args.h
                ${PROJECT_SOURCE_DIR}/solutiondb/prepass_args.h ${PROJECT_SOURCE_DIR}/solutiondb/residue_args.h)

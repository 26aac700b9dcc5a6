find_package(Eigen3 REQUIRED NO_MODULE)
gemmsmith_library(gemmsmith_tuner RECURSE USES gemmsmith_codegen gemmsmith_runtime Eigen3::Eigen)

file(GLOB workbench_files CONFIGURE_DEPENDS measure/kernels/*)
gemmsmith_embed(gemmsmith_tuner workbench_files ${workbench_files})

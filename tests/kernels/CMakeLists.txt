find_package(Eigen3 REQUIRED NO_MODULE)

# Examples in host memory and their right answers, for any test that runs a kernel.
add_library(gemmsmith_reference STATIC
  support/example.cpp support/float8.cpp support/reference.cpp support/residue_cases.cpp support/sample.cpp
  support/special_data.cpp support/staging.cpp support/topics.cpp)
target_compile_options(gemmsmith_reference PRIVATE -O1)
target_link_libraries(gemmsmith_reference PUBLIC gemmsmith_tuner PRIVATE Eigen3::Eigen)

gemmsmith_test(kernels USES gemmsmith_reference)
target_sources(kernels_test PRIVATE support/rig.cpp support/runs.cpp)

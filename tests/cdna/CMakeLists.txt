find_package(Eigen3 REQUIRED NO_MODULE)

# An interpreter of CDNA machine code.
file(GLOB instructions CONFIGURE_DEPENDS instructions/*.cpp)
add_library(gemmsmith_cdna STATIC amd_kernel.cpp formats.cpp hazards.cpp lds.cpp listing.cpp loader.cpp operands.cpp program.cpp
            rounding.cpp tools.cpp wave.cpp ${instructions})
target_compile_options(gemmsmith_cdna PRIVATE -O1)
target_link_libraries(gemmsmith_cdna PUBLIC gemmsmith_emulator PRIVATE Eigen3::Eigen)

add_library(gemmsmith_amd_compiler STATIC amd_compiler.cpp)
target_compile_options(gemmsmith_amd_compiler PRIVATE -O0)
target_compile_definitions(gemmsmith_amd_compiler PRIVATE CLANG_CACHE="${CMAKE_CURRENT_BINARY_DIR}/kernels")
target_link_libraries(gemmsmith_amd_compiler PUBLIC gemmsmith_cdna gemmsmith_reference PRIVATE Catch2::Catch2)

gemmsmith_test(cdna USES gemmsmith_amd_compiler)
target_sources(cdna_test PRIVATE snippet.cpp ../emulator/trials.cpp)

# With the fetched toolkits out of sight, the distribution's hipRTC compiles, which in Debian 12 is that of ROCm 5.2.
add_test(NAME distribution_hiprtc COMMAND cdna_test "every family compiles*")
set_tests_properties(distribution_hiprtc PROPERTIES ENVIRONMENT XDG_CACHE_HOME=${CMAKE_CURRENT_BINARY_DIR}/no-toolkits)

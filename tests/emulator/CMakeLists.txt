find_package(Boost REQUIRED COMPONENTS context)
find_package(Eigen3 REQUIRED NO_MODULE)

add_library(gemmsmith_emulator STATIC device.cpp hopper.cpp machine.cpp matrix_instructions.cpp memory.cpp program.cpp
                                      threads.cpp tma.cpp wgmma.cpp)
target_link_libraries(gemmsmith_emulator PUBLIC gemmsmith_codegen gemmsmith_runtime PRIVATE Boost::context Eigen3::Eigen)
target_compile_definitions(gemmsmith_emulator PRIVATE EMULATOR_CACHE="${CMAKE_CURRENT_BINARY_DIR}/kernels")
file(GLOB shim CONFIGURE_DEPENDS shim/*.h)
gemmsmith_embed(gemmsmith_emulator emulator_shim ${CMAKE_CURRENT_SOURCE_DIR}/machine.h ${shim})

gemmsmith_test(emulator USES gemmsmith_emulator gemmsmith_reference)
target_sources(emulator_test PRIVATE trials.cpp)

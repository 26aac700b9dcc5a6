# The drop-in with the CPU as its "GPU", and one library that stands in for the vendors' BLAS and drivers.
add_library(preload_on_cpu MODULE cpu_as_gpu.cpp)
target_link_libraries(preload_on_cpu PRIVATE gemmsmith_preload_objects gemmsmith_self_contained)
add_library(stand_in_vendors MODULE stand_in.cpp)
target_include_directories(stand_in_vendors PRIVATE ${PROJECT_SOURCE_DIR})

gemmsmith_test(dropin USES gemmsmith_tuner gemmsmith_logs)
add_dependencies(dropin_test gemmsmith_cli gemmsmith_preload preload_on_cpu stand_in_vendors)
target_compile_definitions(
  dropin_test PRIVATE GEMMSMITH_PRELOAD="$<TARGET_FILE:gemmsmith_preload>"
                       GEMMSMITH_PRELOAD_ON_CPU="$<TARGET_FILE:preload_on_cpu>"
                       GEMMSMITH_PROGRAM="$<TARGET_FILE:gemmsmith_cli>"
                       GEMMSMITH_STAND_IN="$<TARGET_FILE:stand_in_vendors>")
# tests/devices found these.
foreach(folder IN ITEMS ${CUDA_HEADERS} ${HIP_HEADERS})
  if(folder)
    target_include_directories(dropin_test SYSTEM PRIVATE ${folder})
  endif()
endforeach()

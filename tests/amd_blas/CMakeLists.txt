# rocBLAS's and hipBLASLt's headers, with the HIP headers of their own release. tools/test.sh fetches them.
set(cache $ENV{HOME}/.cache)
if(DEFINED ENV{XDG_CACHE_HOME})
  set(cache $ENV{XDG_CACHE_HOME})
endif()
find_path(AMD_BLAS_HEADERS hipblaslt/hipblaslt.h HINTS ${cache}/gemmsmith/amd-headers/usr ENV ROCM_PATH /opt/rocm
          PATH_SUFFIXES include)

gemmsmith_test(amd_blas USES gemmsmith_runtime)
if(AMD_BLAS_HEADERS)
  target_include_directories(amd_blas_test SYSTEM PRIVATE ${AMD_BLAS_HEADERS})
endif()

# Only tools/scripts/check_amd_libraries.sh builds these. The libraries need the C library that they came with.
set(libraries ${cache}/gemmsmith/amd-libraries/usr/lib/x86_64-linux-gnu)
if(AMD_BLAS_HEADERS)
  add_library(idle_hip SHARED EXCLUDE_FROM_ALL idle_hip.cpp)
  set_target_properties(idle_hip PROPERTIES OUTPUT_NAME amdhip64 SOVERSION 6 LIBRARY_OUTPUT_DIRECTORY
                                                                            ${CMAKE_CURRENT_BINARY_DIR})
  target_include_directories(idle_hip PRIVATE ${PROJECT_SOURCE_DIR})
  target_include_directories(idle_hip SYSTEM PRIVATE ${AMD_BLAS_HEADERS})

  add_executable(amd_libraries_check EXCLUDE_FROM_ALL libraries_check.cpp)
  target_link_libraries(amd_libraries_check PRIVATE gemmsmith_test_main gemmsmith_tuner idle_hip)
  target_compile_definitions(amd_libraries_check PRIVATE GEMMSMITH_PRELOAD="$<TARGET_FILE:gemmsmith_preload>")
  target_link_options(amd_libraries_check PRIVATE
                      LINKER:--dynamic-linker=${libraries}/ld-linux-x86-64.so.2,--disable-new-dtags,-rpath=${libraries})
  add_dependencies(amd_libraries_check gemmsmith_preload)
endif()

gemmsmith_test(devices USES gemmsmith_tuner)

# The vendors' headers, to compare our declarations with. tools/test.sh fetches those that are missing.
set(cache $ENV{HOME}/.cache)
if(DEFINED ENV{XDG_CACHE_HOME})
  set(cache $ENV{XDG_CACHE_HOME})
endif()
find_path(CUDA_HEADERS cuda.h HINTS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda ${cache}/gemmsmith/cuda
          PATH_SUFFIXES include)
find_path(HIP_HEADERS hip/hip_runtime_api.h HINTS ENV ROCM_PATH /opt/rocm PATH_SUFFIXES include)
foreach(folder IN ITEMS ${CUDA_HEADERS} ${HIP_HEADERS})
  if(folder)
    target_include_directories(devices_test SYSTEM PRIVATE ${folder})
  endif()
endforeach()

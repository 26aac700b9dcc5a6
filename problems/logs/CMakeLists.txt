find_package(ZLIB REQUIRED)
find_package(yaml-cpp REQUIRED)
if(NOT TARGET yaml-cpp::yaml-cpp) # Before 0.8 the target has no namespace.
  add_library(yaml-cpp::yaml-cpp ALIAS yaml-cpp)
endif()

gemmsmith_library(gemmsmith_logs USES gemmsmith_problems)
target_link_libraries(gemmsmith_logs PRIVATE ZLIB::ZLIB yaml-cpp::yaml-cpp)

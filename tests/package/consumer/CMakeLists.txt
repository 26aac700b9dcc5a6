# An application's project: it takes gemmsmith from the git repository at URL, or else as installed.
cmake_minimum_required(VERSION 3.22)
project(consumer C)

if(URL)
  include(FetchContent)
  FetchContent_Declare(gemmsmith GIT_REPOSITORY ${URL} GIT_TAG ${COMMIT})
  FetchContent_MakeAvailable(gemmsmith)
else()
  find_package(gemmsmith 0.1 REQUIRED)
endif()

add_executable(multiply multiply.c)
target_link_libraries(multiply PRIVATE gemmsmith::gemmsmith)

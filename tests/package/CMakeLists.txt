# The other scripts here build the project afresh, so .ci/run starts them.
set(quickstart ${PROJECT_SOURCE_DIR}/tools/quickstart.sh)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${quickstart})
file(STRINGS ${quickstart} built REGEX "^cmake --build")
string(REGEX MATCHALL "gemmsmith[a-z_]*" built "${built}")
list(TRANSFORM built REPLACE ".+" "$<TARGET_FILE_NAME:\\0>")
add_test(NAME quickstart COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/quickstart.sh ${PROJECT_SOURCE_DIR}/README.md ${built})

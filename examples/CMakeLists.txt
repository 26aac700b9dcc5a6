add_executable(gemmsmith_example multiply.c)
set_target_properties(gemmsmith_example PROPERTIES OUTPUT_NAME gemmsmith-example C_STANDARD 11 C_EXTENSIONS OFF)
target_link_libraries(gemmsmith_example PRIVATE gemmsmith::gemmsmith)

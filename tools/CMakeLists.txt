add_subdirectory(report)
add_subdirectory(cli)
add_subdirectory(preload)
add_subdirectory(library_bench)

# `cmake --install`, find_package(gemmsmith), pkg-config and CPack.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

install(TARGETS gemmsmith EXPORT gemmsmith INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS gemmsmith_cli gemmsmith_preload)
if(TARGET gemmsmith_mpi)
  install(TARGETS gemmsmith_mpi LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()
install(DIRECTORY runtime/include/ TYPE INCLUDE)
install(DIRECTORY problems/workloads DESTINATION ${CMAKE_INSTALL_DATADIR}/gemmsmith)
install(DIRECTORY solutiondb/tuned DESTINATION ${CMAKE_INSTALL_DATADIR}/gemmsmith OPTIONAL)
install(DIRECTORY docs TYPE DOC OPTIONAL)
install(FILES LICENSE README.md examples/multiply.c TYPE DOC OPTIONAL)

# The library's own dependencies are private, so its exported target is the whole configuration.
set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/gemmsmith)
install(EXPORT gemmsmith NAMESPACE gemmsmith:: FILE gemmsmithConfig.cmake DESTINATION ${config_folder})
write_basic_package_version_file(gemmsmithConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/gemmsmithConfigVersion.cmake DESTINATION ${config_folder})

# Paths start from the file's own folder, so that the tarball works wherever it is unpacked.
file(RELATIVE_PATH headers_from_pkgconfig ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/gemmsmith.pc.in gemmsmith.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/gemmsmith.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The gemmsmith authors")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "g++ | clang, libopenblas0") # For tuning on the CPU.
include(CPack)

find_package(Eigen3 REQUIRED NO_MODULE)
gemmsmith_library(gemmsmith_tuner EXCEPT mpi/messenger.cpp USES gemmsmith_codegen gemmsmith_runtime Eigen3::Eigen)

# Unoptimised, the search's arithmetic would make its tests very slow. All users of Eigen must be listed, as the linker
# keeps any one copy of its functions.
if(GEMMSMITH_SANITIZE)
  set_source_files_properties(search/acquisition.cpp search/correction.cpp search/features.cpp search/forecaster.cpp
                              measure/sampler.cpp PROPERTIES COMPILE_OPTIONS -O1)
endif()

file(GLOB workbench_files CONFIGURE_DEPENDS measure/kernels/*)
gemmsmith_embed(gemmsmith_tuner workbench_files ${workbench_files})

# MPI goes into a module of its own, so that the program itself runs without it.
option(GEMMSMITH_MPI "Tune across machines, if MPI is installed" ON)
if(GEMMSMITH_MPI)
  find_package(MPI COMPONENTS C)
endif()
if(GEMMSMITH_MPI AND MPI_C_FOUND)
  add_library(gemmsmith_mpi MODULE mpi/messenger.cpp)
  target_include_directories(gemmsmith_mpi PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_definitions(gemmsmith_mpi PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  target_link_libraries(gemmsmith_mpi PRIVATE MPI::MPI_C)
  set_target_properties(gemmsmith_mpi PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endif()

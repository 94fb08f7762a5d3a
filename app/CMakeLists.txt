find_package(CLI11 REQUIRED)
find_package(Qt6 6.4 REQUIRED COMPONENTS Gui Widgets)

add_library(jostle_arguments STATIC arguments.cpp options.cpp)
target_include_directories(jostle_arguments PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(jostle_arguments PRIVATE JOSTLE_VERSION="${PROJECT_VERSION}")
target_link_libraries(jostle_arguments PUBLIC jostle::engine PRIVATE CLI11::CLI11)

file(GLOB command_sources CONFIGURE_DEPENDS cli/*.cpp cli/*.h)
list(FILTER command_sources EXCLUDE REGEX "/main.cpp$")
add_library(jostle_commands STATIC ${command_sources})
target_link_libraries(jostle_commands PUBLIC jostle_arguments PRIVATE jostle_figures)

add_executable(jostle-cli cli/main.cpp)
target_link_libraries(jostle-cli PRIVATE jostle_commands)

add_executable(jostle window/main.cpp)
target_link_libraries(jostle PRIVATE jostle_arguments jostle_window)

add_custom_target(programs)
add_dependencies(programs jostle jostle-cli)

find_package(MPI COMPONENTS C)
if(MPI_FOUND)
    add_library(jostle_ranks STATIC mpi/mpi_ranks.cpp mpi/post_office.cpp)
    target_compile_definitions(jostle_ranks PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
    target_link_libraries(jostle_ranks PUBLIC jostle_commands PRIVATE MPI::MPI_C)
    add_executable(jostle-mpi mpi/main.cpp)
    target_link_libraries(jostle-mpi PRIVATE jostle_ranks)
    add_dependencies(programs jostle-mpi)
endif()

# Only "pip install" builds the Python package.
if(SKBUILD)
    add_subdirectory(python)
endif()

include(packaging.cmake)

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_engine NB_SUPPRESS_WARNINGS module.cpp embedded_command.cpp shown_project.cpp federation_ends.cpp)
target_link_libraries(_engine PRIVATE jostle_commands jostle_figures)
# Another extension in the same process may have its own copy of a library that is linked in here.
target_link_options(_engine PRIVATE LINKER:--exclude-libs,ALL)
install(TARGETS _engine DESTINATION .)

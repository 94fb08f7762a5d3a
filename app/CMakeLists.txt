find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Qt6 6.4 REQUIRED COMPONENTS Gui Widgets)

add_library(jostle_arguments STATIC arguments.cpp options.cpp training_options.cpp)
target_include_directories(jostle_arguments PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(jostle_arguments PRIVATE JOSTLE_VERSION="${PROJECT_VERSION}")
target_link_libraries(jostle_arguments PUBLIC jostle::engine PRIVATE CLI11::CLI11)

file(GLOB command_sources CONFIGURE_DEPENDS cli/*.cpp cli/*.h)
add_executable(jostle-cli ${command_sources})
target_link_libraries(jostle-cli PRIVATE jostle_arguments jostle_figures nlohmann_json::nlohmann_json)

add_executable(jostle window_main.cpp)
target_link_libraries(jostle PRIVATE jostle_arguments jostle_window)

include(packaging.cmake)

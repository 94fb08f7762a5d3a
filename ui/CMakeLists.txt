find_package(Qt6 6.4 REQUIRED COMPONENTS Core Gui Svg Widgets)

# Plots, pictures and presenters. They need no window, and are all of ui/ that the command line links.
file(GLOB figure_sources CONFIGURE_DEPENDS
     figures/*.cpp figures/*.h presenters/*.cpp presenters/*.h report/*.cpp report/*.h)
add_library(jostle_figures STATIC ${figure_sources})
target_include_directories(jostle_figures PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(jostle_figures PUBLIC jostle::engine Qt6::Gui PRIVATE Qt6::Svg)
target_compile_definitions(jostle_figures PUBLIC QT_NO_KEYWORDS)

file(GLOB job_sources CONFIGURE_DEPENDS jobs/*.cpp jobs/*.h)
add_library(jostle_jobs STATIC ${job_sources})
set_target_properties(jostle_jobs PROPERTIES AUTOMOC ON)
target_include_directories(jostle_jobs PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(jostle_jobs PUBLIC jostle_core Qt6::Core)
target_compile_definitions(jostle_jobs PUBLIC QT_NO_KEYWORDS)

set(window_folders document widgets style exports pages runs sidebar files window)
list(TRANSFORM window_folders APPEND /* OUTPUT_VARIABLE window_patterns)
file(GLOB window_sources CONFIGURE_DEPENDS ${window_patterns})
add_library(jostle_window STATIC ${window_sources})
set_target_properties(jostle_window PROPERTIES AUTOMOC ON)
target_link_libraries(jostle_window PUBLIC jostle_figures jostle_jobs Qt6::Widgets PRIVATE Qt6::Svg)

file(GLOB icons CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/resources/icons/*.svg)
qt_add_resources(jostle_window icons PREFIX / BASE ${PROJECT_SOURCE_DIR}/resources FILES ${icons})

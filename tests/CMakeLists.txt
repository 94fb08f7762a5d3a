find_package(Qt6 6.4 REQUIRED COMPONENTS Network Test)
include(../engine/find_onnx.cmake)
file(GLOB conda_cases $ENV{CONDA_PREFIX}/lib/python3*/site-packages/onnx/backend/test/data)
find_path(JOSTLE_ONNX_CASES node/test_relu/model.onnx PATHS ${conda_cases} /usr/share/libonnx-testdata/data
          DOC "ONNX's own operator cases")

# Beside bin/, so that tests find the bundled files as the programs do.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-bin)
set(CMAKE_AUTOMOC ON)

add_library(jostle_test_support STATIC support/support.cpp support/onnx_builder.cpp support/graph_checks.cpp
    support/toy_studies.cpp support/toy_training.cpp support/local_hub.cpp)
target_include_directories(jostle_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(jostle_test_support PUBLIC QT_NO_KEYWORDS PRIVATE JOSTLE_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
target_link_libraries(jostle_test_support PUBLIC jostle::engine Qt6::Test PRIVATE onnx_proto Qt6::Network)

# One program from group/name_test.cpp, labelled with its group.
function(jostle_test group name)
    add_executable(${name}_test ${group}/${name}_test.cpp)
    target_link_libraries(${name}_test PRIVATE jostle_test_support ${ARGN})
    add_test(NAME ${name} COMMAND ${name}_test)
    set_tests_properties(${name} PROPERTIES LABELS ${group} TIMEOUT 900 ENVIRONMENT "QT_QPA_PLATFORM=offscreen")
endfunction()

foreach(name core graph reader data study attack robustness export noise sweep table training federation formats hub
        sharing)
    jostle_test(engine ${name})
endforeach()
jostle_test(engine onnx_cases onnx_proto)
target_compile_definitions(onnx_cases_test PRIVATE JOSTLE_ONNX_CASES="${JOSTLE_ONNX_CASES}")
jostle_test(engine corpus)
set_tests_properties(corpus PROPERTIES SKIP_RETURN_CODE 77 COST 1000) # The longest starts first.

# Only libFuzzer has a main function for it; other builds keep it compiling.
if(JOSTLE_SANITIZE STREQUAL "fuzz")
    add_executable(readers_fuzzer fuzz/readers_fuzzer.cpp)
    target_link_options(readers_fuzzer PRIVATE -fsanitize=fuzzer)
else()
    add_library(readers_fuzzer OBJECT fuzz/readers_fuzzer.cpp)
endif()
target_link_libraries(readers_fuzzer PRIVATE jostle::engine)

# The same again as on a processor without AVX-512.
foreach(name core graph attack onnx_cases training)
    add_test(NAME ${name}_avx2 COMMAND ${name}_test)
    set_tests_properties(${name}_avx2 PROPERTIES LABELS engine TIMEOUT 900 ENVIRONMENT "DNNL_MAX_CPU_ISA=AVX2")
endforeach()

if(NOT JOSTLE_ENGINE_ONLY)
    add_library(jostle_terminal STATIC cli/terminal.cpp)
    target_link_libraries(jostle_terminal PUBLIC jostle_test_support)
    add_dependencies(jostle_terminal programs)
    foreach(name cli run limits)
        jostle_test(cli ${name} jostle_terminal)
    endforeach()
    if(TARGET jostle-mpi)
        jostle_test(cli cluster jostle_terminal)
        target_compile_definitions(cluster_test PRIVATE JOSTLE_MPIRUN="${MPIEXEC_EXECUTABLE}")
        add_executable(letters_bench benchmarks/letters_bench.cpp)
        target_link_libraries(letters_bench PRIVATE jostle_ranks)
    endif()
    jostle_test(ui worker jostle_window)
    add_library(jostle_driver STATIC ui/driver.cpp)
    target_link_libraries(jostle_driver PUBLIC jostle_window jostle_test_support)
    jostle_test(ui window jostle_driver)
    jostle_test(ui pages jostle_driver)
    jostle_test(ui weights jostle_driver)
    jostle_test(ui train jostle_driver)
    jostle_test(ui models jostle_driver)
    jostle_test(ui random_moves jostle_driver)
    jostle_test(ui edit jostle_driver)
    jostle_test(ui experiment jostle_driver)
    add_dependencies(edit_test jostle-cli)
    add_executable(slider_bench benchmarks/slider_bench.cpp)
    target_link_libraries(slider_bench PRIVATE jostle_driver)
endif()

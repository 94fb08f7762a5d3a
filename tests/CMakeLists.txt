find_package(Qt6 6.4 REQUIRED COMPONENTS Network Test)
include(../engine/find_onnx.cmake)
file(GLOB conda_cases $ENV{CONDA_PREFIX}/lib/python3*/site-packages/onnx/backend/test/data)
find_path(JOSTLE_ONNX_CASES node/test_relu/model.onnx PATHS ${conda_cases} /usr/share/libonnx-testdata/data
          DOC "ONNX's own operator cases")

# Beside bin/, so that tests find the bundled files as the programs do.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-bin)

add_library(jostle_test_support STATIC support/support.cpp)
target_include_directories(jostle_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(jostle_test_support PUBLIC QT_NO_KEYWORDS PRIVATE JOSTLE_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
target_link_libraries(jostle_test_support PUBLIC jostle_data Qt6::Test)

add_library(jostle_test_main STATIC support/suite.cpp)
target_link_libraries(jostle_test_main PUBLIC jostle_test_support)

add_library(jostle_test_models STATIC support/onnx_builder.cpp support/graph_checks.cpp support/toy_studies.cpp
    support/toy_training.cpp support/toy_sites.cpp support/toy_files.cpp support/local_hub.cpp support/torch_files.cpp)
target_link_libraries(jostle_test_models PUBLIC jostle_test_support jostle::engine PRIVATE onnx_proto Qt6::Network)

# Tests run side by side, where a thread that spins at a barrier takes the core from the one it waits for.
set(share_cores OMP_WAIT_POLICY=passive)

# One program with the SUITES, each from folder/name_test.cpp and each a test labelled with the folder.
function(jostle_tests program folder)
    cmake_parse_arguments(tests "" "" "SUITES;LIBRARIES" ${ARGN})
    add_executable(${program})
    set_target_properties(${program} PROPERTIES AUTOMOC ON)
    # The time of a test goes on the libraries, so optimising its own code would only slow the build.
    target_compile_options(${program} PRIVATE $<$<CONFIG:Release>:-O0>)
    target_link_libraries(${program} PRIVATE jostle_test_main ${tests_LIBRARIES})
    foreach(name ${tests_SUITES})
        target_sources(${program} PRIVATE ${folder}/${name}_test.cpp)
        add_test(NAME ${name} COMMAND ${program} ${name})
        set_tests_properties(${name} PROPERTIES LABELS ${folder} TIMEOUT 900
                             ENVIRONMENT "QT_QPA_PLATFORM=offscreen;${share_cores}")
    endforeach()
endfunction()

jostle_tests(engine_tests engine LIBRARIES jostle_test_models onnx_proto jostle_tflite_schema TIFF::TIFF ZLIB::ZLIB
    LibArchive::LibArchive
    SUITES core graph reader data study attack robustness export noise hardware sweep table training federation formats hub
           onnx_cases layers tflite corpus norm sparse fields assumption head set tiff consumption sidecar stated_training
           pytorch containers results check corruption corruption_profile hardening worst_bits bounds certify
           own_kernels privacy sites)
target_compile_definitions(engine_tests PRIVATE JOSTLE_ONNX_CASES="${JOSTLE_ONNX_CASES}")
set_tests_properties(corpus PROPERTIES SKIP_RETURN_CODE 77 COST 1000) # The longest start first.
# This and worker_tests stand apart, so that TSan's build needs little of the engine.
jostle_tests(sharing_tests engine LIBRARIES jostle_work SUITES sharing)

# Only libFuzzer has a main function for it; other builds keep it compiling.
if(JOSTLE_SANITIZE STREQUAL "fuzz")
    add_executable(readers_fuzzer fuzz/readers_fuzzer.cpp)
    target_link_options(readers_fuzzer PRIVATE -fsanitize=fuzzer)
else()
    add_library(readers_fuzzer OBJECT fuzz/readers_fuzzer.cpp)
endif()
target_link_libraries(readers_fuzzer PRIVATE jostle::engine)

# The same again as on a processor without AVX-512.
foreach(name core graph own_kernels attack onnx_cases training bounds)
    add_test(NAME ${name}_avx2 COMMAND engine_tests ${name})
    set_tests_properties(${name}_avx2 PROPERTIES LABELS engine TIMEOUT 900
                         ENVIRONMENT "DNNL_MAX_CPU_ISA=AVX2;${share_cores}")
endforeach()

if(NOT JOSTLE_ENGINE_ONLY)
    set(cli_suites cli run limits outputs compare corrupt harden)
    if(TARGET jostle-mpi)
        list(APPEND cli_suites cluster)
    endif()
    jostle_tests(cli_tests cli LIBRARIES jostle_test_models SUITES ${cli_suites})
    target_sources(cli_tests PRIVATE cli/terminal.cpp)
    add_dependencies(cli_tests programs)
    if(TARGET jostle-mpi)
        target_compile_definitions(cli_tests PRIVATE JOSTLE_MPIRUN="${MPIEXEC_EXECUTABLE}")
        set_tests_properties(cluster PROPERTIES COST 100)
        add_executable(letters_bench benchmarks/letters_bench.cpp)
        target_link_libraries(letters_bench PRIVATE jostle_ranks)
    endif()

    jostle_tests(worker_tests ui LIBRARIES jostle_jobs SUITES worker)
    add_library(jostle_driver STATIC ui/driver.cpp)
    target_link_libraries(jostle_driver PUBLIC jostle_window jostle_test_models)
    jostle_tests(window_tests ui LIBRARIES jostle_driver
        SUITES manual autosave window answer frame pages weights rules train models random_moves edit commands experiment plot figure runs assumptions tables flips
               corruption_slider proofs)
    set_tests_properties(experiment PROPERTIES COST 10)
    add_dependencies(window_tests jostle-cli)
    add_executable(slider_bench benchmarks/slider_bench.cpp)
    target_link_libraries(slider_bench PRIVATE jostle_driver)
endif()

find_package(Threads REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(dnnl REQUIRED)
include(find_onnx.cmake)
include(find_opencv.cmake)
find_package(ZLIB REQUIRED GLOBAL) # The tests pack files of their own with this and with libtiff.
find_package(GIF 5 REQUIRED)
find_package(TIFF 4.5 REQUIRED GLOBAL)
find_package(LibArchive REQUIRED GLOBAL)
find_package(pugixml REQUIRED)
find_library(HEIF_LIBRARY heif REQUIRED)
find_package(HDF5 REQUIRED COMPONENTS C)
find_package(CURL 7.85 REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
# Debian's CMake package for libzip wants its command-line tools too.
find_library(ZIP_LIBRARY zip REQUIRED)
find_library(XXHASH_LIBRARY xxhash REQUIRED)
find_package(nlohmann_json REQUIRED)
# The name of FlatBuffers's CMake package differs between its versions, and only its headers are needed.
find_path(FLATBUFFERS_INCLUDE_DIR flatbuffers/flatbuffers.h REQUIRED)
find_program(FLATC flatc REQUIRED)
# Only wxBase is linked, which decodes text and has no windows.
find_package(wxWidgets 3.2 REQUIRED COMPONENTS base)

# A library from the folder `name`. It may include only the layers under USES, and theirs.
function(jostle_layer name)
    cmake_parse_arguments(layer "" "" "USES;LIBRARIES" ${ARGN})
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp ${name}/*.h)
    add_library(jostle_${name} STATIC ${sources})
    target_include_directories(jostle_${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
    target_link_libraries(jostle_${name} PRIVATE ${layer_LIBRARIES})

    set(allowed ${name})
    foreach(lower ${layer_USES})
        target_link_libraries(jostle_${name} PUBLIC jostle_${lower})
        get_target_property(inherited jostle_${lower} JOSTLE_LAYERS)
        list(APPEND allowed ${inherited})
    endforeach()
    list(REMOVE_DUPLICATES allowed)
    set_target_properties(jostle_${name} PROPERTIES JOSTLE_LAYERS "${allowed}")
    list(JOIN allowed "|" pattern)
    add_custom_command(
        OUTPUT ${name}.checked
        COMMAND ${CMAKE_COMMAND} -DLAYER=${CMAKE_CURRENT_SOURCE_DIR}/${name} -DALLOWED=${pattern}
                -DSTAMP=${name}.checked -P ${CMAKE_CURRENT_SOURCE_DIR}/check_includes.cmake
        DEPENDS ${sources}
        COMMENT "Checking the includes of ${name}"
        VERBATIM)
    target_sources(jostle_${name} PRIVATE ${name}.checked)
endfunction()

jostle_layer(core LIBRARIES OpenMP::OpenMP_CXX)
target_link_libraries(jostle_core PUBLIC fmt::fmt Threads::Threads)
jostle_layer(io USES core LIBRARIES ${wxWidgets_LIBRARIES} ZLIB::ZLIB ${XXHASH_LIBRARY} ${ZIP_LIBRARY}
             LibArchive::LibArchive)
target_include_directories(jostle_io SYSTEM PRIVATE ${wxWidgets_INCLUDE_DIRS})
# The macros of wxWidgets stay in the one file that uses it.
set_source_files_properties(io/decode_text.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
                            COMPILE_DEFINITIONS "${wxWidgets_DEFINITIONS}")
jostle_layer(kernels USES core LIBRARIES hwy::hwy)
# A processor without SSE4 takes the plain loops, which spares the build one copy of every kernel.
target_compile_definitions(jostle_kernels PRIVATE HWY_DISABLED_TARGETS=HWY_SSSE3)
# Highway includes the kernels again for each instruction set, and the foldings have the translations' names.
file(GLOB kernel_sources kernels/*.cpp)
set_source_files_properties(${kernel_sources} formats/onnx/foldings.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
jostle_layer(settings USES io LIBRARIES OpenSSL::Crypto)
target_link_libraries(jostle_settings PUBLIC nlohmann_json::nlohmann_json)
jostle_layer(work USES io)
jostle_layer(graph USES io)
jostle_layer(runtime USES graph kernels LIBRARIES DNNL::dnnl OpenMP::OpenMP_CXX)
jostle_layer(ops USES runtime)

# Generated when configuring, so that the linter finds the header without a build.
set(proto_folder ${CMAKE_CURRENT_SOURCE_DIR}/formats/tensorflow)
set(generated ${PROJECT_BINARY_DIR}/generated)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${proto_folder}/tensorflow_subset.proto)
if(${proto_folder}/tensorflow_subset.proto IS_NEWER_THAN ${generated}/tensorflow_subset.pb.cc)
    file(MAKE_DIRECTORY ${generated})
    get_target_property(protoc protobuf::protoc LOCATION)
    execute_process(COMMAND ${protoc} -I${proto_folder} --cpp_out=${generated} tensorflow_subset.proto
                    COMMAND_ERROR_IS_FATAL ANY)
endif()
add_library(jostle_tensorflow_proto STATIC ${generated}/tensorflow_subset.pb.cc)
set_target_properties(jostle_tensorflow_proto PROPERTIES UNITY_BUILD OFF)
target_include_directories(jostle_tensorflow_proto SYSTEM PUBLIC ${generated})
target_link_libraries(jostle_tensorflow_proto PUBLIC protobuf::libprotobuf)

set(tflite_schema ${CMAKE_CURRENT_SOURCE_DIR}/formats/tflite/tflite_subset.fbs)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${tflite_schema})
if(${tflite_schema} IS_NEWER_THAN ${generated}/tflite_subset_generated.h)
    execute_process(COMMAND ${FLATC} --cpp --scoped-enums --gen-object-api -o ${generated} ${tflite_schema}
                    COMMAND_ERROR_IS_FATAL ANY)
endif()
add_library(jostle_tflite_schema INTERFACE)
target_include_directories(jostle_tflite_schema SYSTEM INTERFACE ${generated} ${FLATBUFFERS_INCLUDE_DIR})

jostle_layer(formats USES ops LIBRARIES onnx_proto jostle_tflite_schema jostle_tensorflow_proto HDF5::HDF5 nlohmann_json::nlohmann_json)
jostle_layer(data USES io kernels LIBRARIES opencv_core opencv_imgcodecs GIF::GIF TIFF::TIFF ZLIB::ZLIB
             ${HEIF_LIBRARY} pugixml::pugixml)
jostle_layer(hub USES io LIBRARIES CURL::libcurl OpenSSL::Crypto nlohmann_json::nlohmann_json)
jostle_layer(model USES formats data LIBRARIES nlohmann_json::nlohmann_json)
jostle_layer(attacks USES model settings)
jostle_layer(bounds USES model)
jostle_layer(noise USES ops settings)
jostle_layer(corruptions USES data LIBRARIES opencv_imgproc)
jostle_layer(training USES model settings corruptions noise)
jostle_layer(federated USES training work)
jostle_layer(study USES model noise hub settings work)
jostle_layer(experiments USES study attacks bounds noise federated)
jostle_layer(exports USES experiments)
jostle_layer(project USES experiments)
jostle_layer(results USES project)
jostle_layer(sites USES project LIBRARIES OpenSSL::Crypto)

add_library(jostle_engine INTERFACE)
target_link_libraries(jostle_engine INTERFACE jostle_exports jostle_results jostle_sites)
add_library(jostle::engine ALIAS jostle_engine)

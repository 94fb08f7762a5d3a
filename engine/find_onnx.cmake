# Defines protobuf::libprotobuf, protobuf::protoc and onnx_proto.
# Newer releases of Protobuf need their own package file, and Debian 12's has none.
find_package(Protobuf CONFIG QUIET)
if(NOT TARGET protobuf::libprotobuf)
    find_package(Protobuf REQUIRED)
endif()
find_package(ONNX REQUIRED)
if(TARGET ONNX::onnx_proto AND NOT TARGET onnx_proto)
    add_library(onnx_proto ALIAS ONNX::onnx_proto)
endif()

# Everything that Jostle builds with, for systems other than Debian. docs/install.md has the commands.
name: jostle
channels:
  - conda-forge
  - nodefaults
dependencies:
  - c-compiler
  - cxx-compiler
  - cmake >=3.25
  - ninja
  - ccache
  - pkg-config
  - qt6-main
  - libgl-devel
  - onednn =*=omp*
  - libopencv
  - libhwy
  - libonnx
  - onnx # Only for its operator cases, which the tests read.
  - libprotobuf
  - flatbuffers
  - fmt
  - nlohmann_json
  - cli11
  - wxwidgets # Only its base library is linked, to decode text.
  - zlib
  - libzip
  - xxhash
  - hdf5
  - libcurl
  - openssl
  - giflib
  - libarchive
  - libheif
  - pugixml
  - libtiff >=4.5
  - openmpi

# Defines opencv_core, opencv_imgcodecs and opencv_imgproc.
# Debian has OpenCV's own package file only in libopencv-dev, which brings every other module with it.
find_path(JOSTLE_OPENCV_INCLUDE_DIR opencv2/imgcodecs.hpp PATH_SUFFIXES opencv5 opencv4 REQUIRED)
foreach(module core imgcodecs imgproc)
    # The libraries beside the headers come before the system's, which may be of another version.
    find_library(JOSTLE_OPENCV_${module}_LIBRARY opencv_${module}
                 HINTS ${JOSTLE_OPENCV_INCLUDE_DIR}/../../lib REQUIRED)
    add_library(opencv_${module} UNKNOWN IMPORTED)
    set_target_properties(opencv_${module} PROPERTIES
                          IMPORTED_LOCATION ${JOSTLE_OPENCV_${module}_LIBRARY}
                          INTERFACE_INCLUDE_DIRECTORIES ${JOSTLE_OPENCV_INCLUDE_DIR})
endforeach()
target_link_libraries(opencv_imgcodecs INTERFACE opencv_core)
target_link_libraries(opencv_imgproc INTERFACE opencv_core)

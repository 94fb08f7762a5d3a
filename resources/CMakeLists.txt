# The programs look for these in ../share/jostle, relative to themselves.
foreach(file
        imagenet_classes.txt
        CREDITS.md
        LICENSE-timm.txt
        jostle.svg
        photos/cat.jpg
        photos/coffee.jpg
        photos/rocket.jpg
        samples/fashion.onnx
        samples/fashion-certified.onnx
        samples/fashion-robust.onnx
        samples/fashion-two-heads.onnx
        samples/fashion-train-images-idx3-ubyte.gz
        samples/fashion-train-labels-idx1-ubyte.gz
        samples/fashion-images-idx3-ubyte.gz
        samples/fashion-labels-idx1-ubyte.gz)
    configure_file(${file} ${PROJECT_BINARY_DIR}/share/jostle/${file} COPYONLY)
    get_filename_component(folder ${file} DIRECTORY)
    install(FILES ${file} DESTINATION share/jostle/${folder})
endforeach()

# The window reads its manual from here, since a system may leave share/doc out. The manual links to the credits.
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/docs ${PROJECT_BINARY_DIR}/share/jostle/docs SYMBOLIC)
configure_file(CREDITS.md ${PROJECT_BINARY_DIR}/share/jostle/resources/CREDITS.md COPYONLY)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION share/jostle)
install(FILES CREDITS.md DESTINATION share/jostle/resources)

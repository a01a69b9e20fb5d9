# Text that the program carries: the parts of its pages, and the code that it compiles at run time.
# For pipeline/a/b.css this writes a/b.css.inc, the file's bytes and a zero:
#
#     static const char style[] = {
#     #include "a/b.css.inc"
#     };
set(SL_TEXT_FOLDER ${CMAKE_BINARY_DIR}/text)
foreach(root include pipeline stages)
  file(GLOB_RECURSE texts CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/${root}
       ${root}/*.html ${root}/*.css ${root}/*.js ${root}/*.jit.h ${root}/*.jit.cuh)
  foreach(text ${texts})
    file(READ ${root}/${text} hex HEX)
    string(REGEX REPLACE ".." "'\\\\x\\0'," bytes "${hex}")
    file(CONFIGURE OUTPUT ${SL_TEXT_FOLDER}/${text}.inc CONTENT "${bytes}0\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${root}/${text})
  endforeach()
endforeach()
include_directories(${SL_TEXT_FOLDER})

pkg_check_modules(CHECK REQUIRED IMPORTED_TARGET check)

# Each unit/test_NAME.c is a program, built with the other files of that folder.
file(GLOB unit_tests CONFIGURE_DEPENDS unit/test_*.c)
file(GLOB unit_support CONFIGURE_DEPENDS unit/*.c)
list(FILTER unit_support EXCLUDE REGEX "/test_[^/]*$")
add_library(unit_support STATIC ${unit_support})
target_link_libraries(unit_support PUBLIC slipstream_engine PkgConfig::CHECK)
foreach(source ${unit_tests})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE unit_support)
endforeach()

add_executable(resident e2e/resident.c ${cli_sources})
target_compile_definitions(resident PRIVATE SL_VERSION="${PROJECT_VERSION}" main=sl_main)
target_link_libraries(resident PRIVATE slipstream_engine)

if(SL_HAVE_CUDA)
  add_subdirectory(bench)
endif()

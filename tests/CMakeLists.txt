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
target_compile_definitions(resident PRIVATE main=sl_main)
slipstream_export_engine(resident)

# The sample plugin, built here so that it is linted and, on a GPU, tested.
slipstream_sources(plugin_sources ${PROJECT_SOURCE_DIR}/samples/plugin)
list(FILTER plugin_sources INCLUDE REGEX "/samples/plugin/[^/]*$")
add_library(mine MODULE ${plugin_sources})
set_target_properties(mine PROPERTIES PREFIX "")
target_compile_definitions(mine PRIVATE SL_HAVE_CUDA=${SL_HAVE_CUDA})
target_link_libraries(mine PRIVATE Slipstream::slipstream)

foreach(name push cycles)
  add_executable(bench_${name} bench/${name}.c)
  target_link_libraries(bench_${name} PRIVATE slipstream_engine)
endforeach()

add_subdirectory(faults)
add_subdirectory(fuzz)

if(SL_HAVE_CUDA)
  add_executable(sample_device ${PROJECT_SOURCE_DIR}/samples/library/device.cu)
  target_link_libraries(sample_device PRIVATE Slipstream::slipstream)
  add_subdirectory(bench)
endif()

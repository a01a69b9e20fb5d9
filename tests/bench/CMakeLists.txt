add_executable(bench_ceilings ceilings.cu ceilings_bus.cu ceilings_pairs.cu ceilings_by_hand.cu ceilings_device.cu
               ceilings_loop.cu)
target_link_libraries(bench_ceilings PRIVATE CUDA::cufft Threads::Threads)
# The ceilings get nvcc's usual arithmetic, which fuses multiply and add.
get_target_property(options bench_ceilings COMPILE_OPTIONS)
string(REPLACE "--fmad=false" "--fmad=true" options "${options}")
set_target_properties(bench_ceilings PROPERTIES COMPILE_OPTIONS "${options}")

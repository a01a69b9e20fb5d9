add_executable(bench_ceilings ceilings.cu ceilings_bus.cu ceilings_device.cu)
target_link_libraries(bench_ceilings PRIVATE CUDA::cufft Threads::Threads)

// Measures the ceilings that are named, with no Slipstream code, and prints them as JSON.
#include "ceilings.cuh"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

void require(bool holds, const char *what)
{
    if (!holds) {
        std::fprintf(stderr, "bench_ceilings: %s\n", what);
        std::_Exit(EXIT_FAILURE);
    }
}

void check(cudaError_t code)
{
    require(code == cudaSuccess, cudaGetErrorString(code));
}

double median_seconds(int runs, const std::function<void()> &work)
{
    using clock = std::chrono::steady_clock;
    std::vector<double> seconds;
    for (int run = 0; run <= runs; run++) {
        check(cudaDeviceSynchronize());
        const auto start = clock::now();
        work();
        check(cudaDeviceSynchronize());
        if (run > 0)
            seconds.push_back(std::chrono::duration<double>(clock::now() - start).count());
        check(cudaGetLastError());
    }
    std::sort(seconds.begin(), seconds.end());
    return seconds[seconds.size() / 2];
}

int main(int argc, char **argv)
{
    require(argc > 3, "usage: bench_ceilings GPU FILE_TO_READ CEILING...");
    const std::map<std::string, std::function<double()>> ceilings = {
        {"file read", [argv] { return file_read_rate(argv[2]); }},
        {"upload", upload_rate},
        {"duplex", duplex_rate},
        {"memory read", memory_read_rate},
        {"CUB scan", cub_scan_rate},
        {"CUB select 1%", [] { return cub_select_rate(0.01); }},
        {"CUB select 50%", [] { return cub_select_rate(0.5); }},
        {"cuFFT chain", cufft_chain_rate},
        {"fused kernel", fused_kernel_rate},
        {"two passes", two_passes_rate},
        {"device copy", device_copy_rate},
        {"graph", [] { return graph_batch_rate(false); }},
        {"ordered graph", [] { return graph_batch_rate(true); }},
        {"conditional node", conditional_node_rate},
        {"context", [] { return 0.0; }}, // the caller times the whole process
    };
    for (int i = 3; i < argc; i++)
        require(ceilings.count(argv[i]), ("no ceiling is called " + std::string(argv[i])).c_str());

    cudaDeviceProp gpu;
    check(cudaSetDevice(std::atoi(argv[1])));
    check(cudaGetDeviceProperties(&gpu, std::atoi(argv[1])));
    std::printf("{\"gpu\": \"%s\", \"rates\": {", gpu.name);
    for (int i = 3; i < argc; i++)
        std::printf("%s\"%s\": %.6g", i > 3 ? ", " : "", argv[i], ceilings.at(argv[i])());
    std::puts("}}");
}

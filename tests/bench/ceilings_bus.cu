// How fast bytes get from a file to pinned memory, and from there to the GPU and back.
#include "ceilings.cuh"

#include <fcntl.h>
#include <unistd.h>

#include <cstring>
#include <thread>
#include <vector>

constexpr size_t piece_bytes = 8 * MiB;
constexpr size_t ring_bytes = 256 * MiB;

static owned<uint8_t> pinned_ring()
{
    uint8_t *ring = nullptr;
    check(cudaMallocHost(&ring, ring_bytes));
    std::memset(ring, 1, ring_bytes);
    return {ring, cudaFreeHost};
}

double file_read_rate(const char *path)
{
    constexpr size_t threads = 16;
    const int file = open(path, O_RDONLY);
    require(file >= 0, "cannot open the file to read");
    const size_t bytes = lseek(file, 0, SEEK_END);
    const auto ring = pinned_ring();
    const auto read_share = [&](size_t thread) {
        for (size_t at = thread * piece_bytes; at < bytes; at += threads * piece_bytes)
            require(pread(file, ring.get() + at % ring_bytes, piece_bytes, at) > 0,
                    "cannot read the file");
    };
    const double seconds = median_seconds(3, [&] {
        std::vector<std::thread> readers;
        for (size_t thread = 0; thread < threads; thread++)
            readers.emplace_back(read_share, thread);
        for (auto &reader : readers)
            reader.join();
    });
    close(file);
    return bytes / seconds;
}

// Copies in one direction, on a stream of their own.
struct lane {
    owned<uint8_t> host = pinned_ring();
    owned<uint8_t> device = device_array<uint8_t>(ring_bytes);
    cudaStream_t stream = nullptr;

    lane()
    {
        check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    }
    ~lane()
    {
        check(cudaStreamDestroy(stream));
    }
    void upload(size_t at) const
    {
        check(cudaMemcpyAsync(device.get() + at, host.get() + at, piece_bytes,
                              cudaMemcpyHostToDevice, stream));
    }
    void download(size_t at) const
    {
        check(cudaMemcpyAsync(host.get() + at, device.get() + at, piece_bytes,
                              cudaMemcpyDeviceToHost, stream));
    }
};

static double copy_rate(const std::function<void(size_t)> &copy_piece)
{
    constexpr size_t bytes = 1024 * MiB;
    return bytes / median_seconds(5, [&] {
               for (size_t at = 0; at < bytes; at += piece_bytes)
                   copy_piece(at % ring_bytes);
           });
}

double upload_rate()
{
    const lane up;
    return copy_rate([&](size_t at) { up.upload(at); });
}

double duplex_rate()
{
    const lane up, down;
    return copy_rate([&](size_t at) {
        up.upload(at);
        down.download(at);
    });
}

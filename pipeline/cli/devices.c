#include "cli/commands.h"

#include "report/units.h"

static void print_gpu(int index, const sl_gpu_facts *gpu)
{
    printf("cuda:%-3d %s%s\n", index, gpu->name, index == 0 ? "; auto takes this" : "");
    printf("         compute capability %d.%d, %s of memory, %s of L2 cache\n", gpu->major,
           gpu->minor, sl_figure_bytes(gpu->memory_bytes).text,
           sl_figure_bytes(gpu->l2_bytes).text);
    printf("         %d multiprocessors of %d threads, %s\n", gpu->limits.multiprocessors,
           gpu->limits.threads_per_multiprocessor,
           sl_figure_things(gpu->copy_engines, "copy engine").text);
    printf("         a block: up to %d threads and %s of shared memory\n", gpu->threads_per_block,
           sl_figure_bytes(gpu->limits.shared_bytes_per_block).text);
}

static sl_status print_backend(const char *name, bool is_default, sl_error *err)
{
    sl_backend *backend;
    SL_TRY(sl_backend_open(&(sl_backend_params){.device = name}, &backend, err));
    printf("%-8s %s%s\n", backend->name, backend->description,
           is_default ? "; auto takes this" : "");
    printf("         a run takes up to %s of memory, unless --memory says otherwise\n",
           sl_figure_bytes(backend->target.memory_bytes).text);
    if (backend->modelled)
        puts("         runs the CPU's code, and models its times; --model picks the GPU");
    sl_backend_close(backend);
    return SL_OK;
}

sl_status sl_command_devices(const sl_arguments *arguments, sl_error *err)
{
    (void)arguments;
    sl_error why = {0};
    const int gpus = sl_gpu_count(&why);
    if (gpus == 0)
        printf("cuda     none: %s\n", why.message);
    for (int index = 0; index < gpus; index++) {
        sl_gpu_facts gpu;
        SL_TRY(sl_gpu_describe(index, &gpu, err));
        print_gpu(index, &gpu);
    }
    SL_TRY(print_backend("cpu", gpus == 0, err));
    return print_backend("sim", false, err);
}

#include "slipstream/library.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

static void *open_anywhere(const char *soname)
{
    void *handle = dlopen(soname, RTLD_NOW);
#if SL_HAVE_CUDA
    char path[sizeof SL_CUDA_LIBRARY_DIR + 64];
    snprintf(path, sizeof path, SL_CUDA_LIBRARY_DIR "/%s", soname);
    handle = handle ? handle : dlopen(path, RTLD_NOW);
#endif
    return handle;
}

static void find_functions(sl_library *library)
{
    void *handle = open_anywhere(library->soname);
    if (!handle)
        snprintf(library->failure, sizeof library->failure, "%s", dlerror());
    for (const sl_library_function *f = library->functions; handle && f->name; f++) {
        const void *address = dlsym(handle, f->name);
        if (!address)
            snprintf(library->failure, sizeof library->failure, "%s has no %s", library->soname,
                     f->name);
        memcpy(f->pointer, &address, sizeof address);
    }
}

const char *sl_library_open(sl_library *library)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&mutex);
    if (!library->tried)
        find_functions(library);
    library->tried = true;
    pthread_mutex_unlock(&mutex);
    return library->failure[0] ? library->failure : NULL;
}

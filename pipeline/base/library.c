#include "slipstream/library.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

/* The reason that is kept is that of the usual places. */
static void *open_anywhere(sl_library *library)
{
    void *handle = dlopen(library->soname, RTLD_NOW);
    if (handle)
        return handle;
    snprintf(library->failure, sizeof library->failure, "%s", dlerror());
#if SL_HAVE_CUDA
    char path[sizeof SL_CUDA_LIBRARY_DIR + 64];
    snprintf(path, sizeof path, SL_CUDA_LIBRARY_DIR "/%s", library->soname);
    if ((handle = dlopen(path, RTLD_NOW)))
        library->failure[0] = '\0';
#endif
    return handle;
}

static void find_functions(sl_library *library)
{
    void *handle = open_anywhere(library);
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

/* Shared libraries that are opened on first use, so that the program starts without them. */
#ifndef SLIPSTREAM_LIBRARY_H
#define SLIPSTREAM_LIBRARY_H

#include "slipstream/stage.h"

#define SL_TEXT(x) #x
#define SL_TEXT_OF(x) SL_TEXT(x)

/* For a list of function names: a struct member that points to each, and its row in a table. */
#define SL_FUNCTION_POINTER(name) __typeof__(name) *(name);
#define SL_FUNCTION_ROW(holder, name) {SL_TEXT_OF(name), &(holder).name},

typedef struct {
    const char *name; /* NULL ends the table */
    void *pointer;    /* the function pointer to set */
} sl_library_function;

typedef struct {
    const char *soname; /* looked for by the loader, and then in the CUDA toolkit of the build */
    const sl_library_function *functions;
    bool tried;
    char failure[512];
} sl_library;

/* Any thread. Returns NULL once all the functions are set, or else why they cannot be. */
const char *sl_library_open(sl_library *library);

#endif

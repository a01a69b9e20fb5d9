/* What the files of this folder share. slipstream/code.h is what stages see of it. */
#ifndef SL_JIT_CODE_H
#define SL_JIT_CODE_H

#include "base/error.h"
#include "slipstream/code.h"

#include <stdio.h>

/* In the text, quote number n is a file of this name followed by n. */
#define SL_QUOTE_NAME "user-text-"

typedef struct {
    const sl_node *node;
    sl_place place;
    int lines;
    char *hint;
} sl_quote;

enum { SL_MOST_HEADERS = 32 };

struct sl_code {
    const sl_node *node;
    FILE *writer; /* into `text` */
    char *text;
    size_t bytes;
    bool lacks_memory;
    const char *headers[SL_MOST_HEADERS];
    sl_quote *quotes;
    int quote_count;

    const struct sl_compiler *compiler; /* once it is loaded */
    void *module;
    int file; /* holds a library for the CPU */
};

typedef struct {
    char *data; /* from malloc */
    size_t bytes;
} sl_blob;

/* One side's way from text to code that runs. */
typedef struct sl_compiler {
    /* Names all that the binary depends on, besides the text. */
    sl_status (*describe)(sl_description *target, sl_error *err);
    sl_status (*compile)(const sl_code *code, sl_blob *binary, sl_error *err);
    sl_status (*load)(sl_code *code, const sl_blob *binary, sl_error *err);
    void (*unload)(sl_code *code);
} sl_compiler;

extern const sl_compiler sl_cpu_compiler, sl_gpu_compiler;

const char *sl_code_text(sl_code *code);
void sl_code_destroy(sl_code *code);

/* Turns a compiler's output into an error at the user's own file and line. */
sl_status sl_code_blame(const sl_code *code, const char *log, sl_error *err);

/* Needs no GPU. `architecture` is 90 for sm_90. */
sl_status sl_nvrtc_compile(const sl_code *code, int architecture, sl_blob *binary, sl_error *err);

/* For a handler of SIGFPE, SIGSEGV, SIGBUS, SIGILL and SIGTRAP, installed with SA_NODEFER and
 * SA_ONSTACK. It returns only if this thread is not inside sl_code_guard. */
void sl_code_escape(int signal_number);

/* The whole of a file, and a zero after it. `data` is NULL if it cannot be read. */
sl_blob sl_blob_read(int folder, const char *name);

/* cache.c. Neither fails: without a cache, code is only compiled more often. */
sl_blob sl_cache_find(const char *target, const char *text);
void sl_cache_keep(const char *target, const char *text, const sl_blob *binary);

#endif

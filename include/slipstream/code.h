/*
 * Code that is compiled at run time: one text, for the GPU by NVRTC and for the CPU by the system's
 * C compiler. Results are kept in a cache on disk.
 *
 * Every text starts with the names of stdint.h and math.h, and with element.jit.h. What only the
 * GPU can compile goes under `#ifdef __CUDACC__`.
 */
#ifndef SLIPSTREAM_CODE_H
#define SLIPSTREAM_CODE_H

#include "slipstream/launch.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Writing. None of these fails: a lack of memory shows in sl_code_compile. ---------------- */

/* The node owns its code, and the engine frees it. NULL if there is no memory. */
sl_code *sl_code_create(sl_node *node);

void sl_code_add(sl_code *code, const char *format, ...) SL_PRINTF(2);

/* Adds the text of a header, once, without its #include lines: add those that it needs first. */
void sl_code_include(sl_code *code, const char *header);

/* Adds a user's text. A compile error in it, or before the next such text, is reported for `node`
 * at `place`, followed by `hint` unless that is NULL. */
void sl_code_quote(sl_code *code, const sl_node *node, sl_place place, const char *hint,
                   const char *text);

const char *sl_code_type(sl_type type); /* "uint8_t", "sl_cf32" */

/* An exact literal of f32 or f64. */
sl_description sl_code_number(double value, sl_type type);

/* ---- Running --------------------------------------------------------------------------------- */

/* SL_REFUSED if the text is wrong, SL_FAILED if there is no compiler. With `on_gpu`, the calling
 * thread's current device is the one to run on. */
sl_status sl_code_compile(sl_code *code, bool on_gpu, sl_error *err);

/* On the CPU: a function marked SL_EXPORT, to be cast to its real type. */
typedef void (*sl_function)(void);
sl_function sl_code_function(const sl_code *code, const char *name);

/* Calls `body`. Returns SL_NO_CRASH, or how it crashed, as an index into SL_CODE_CRASHES. That
 * needs the program's help, since the library takes no signals. */
#define SL_NO_CRASH (-1)
int sl_code_guard(void (*body)(void *), void *argument);
#define SL_CODE_CRASHES                                                                            \
    "its code divided an integer by zero",                                                         \
        "its code used an address outside its frames, or too much stack",                          \
        "its code did what C leaves undefined, such as dividing an integer by zero"

/* On the GPU. The caller sets the first three. */
typedef struct {
    const char *name; /* of an `extern "C"` kernel */
    int threads;
    size_t shared_bytes; /* dynamic */
    void *function;
    sl_kernel_needs needs;
} sl_kernel;

/* Fails if the device cannot run such a block. */
sl_status sl_code_find_kernel(const sl_code *code, sl_kernel *kernel, sl_error *err);

/* On the op's stream. `arguments` holds the address of each. With no blocks it does nothing. */
sl_status sl_kernel_launch(const sl_kernel *kernel, const sl_work *work, int64_t blocks,
                           const void *const *arguments, sl_error *err);

/* The same, for a short kernel that follows a long one: it goes ahead of other batches' kernels.
 * Behind them, all batches would end together, and leave the GPU idle until the next are issued. */
sl_status sl_kernel_launch_ahead(const sl_kernel *kernel, const sl_work *work, int64_t blocks,
                                 const void *const *arguments, sl_error *err);

#ifdef __cplusplus
}
#endif
#endif

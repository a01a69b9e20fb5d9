/* Divides devices among the runs that are to use them at the same time. */
#ifndef SL_BACKEND_SHARING_H
#define SL_BACKEND_SHARING_H

#include "backend/backend.h"

typedef enum { SL_PRIORITY_LOW, SL_PRIORITY_NORMAL, SL_PRIORITY_HIGH } sl_priority;

/* One run's backend, and what its config asks for. */
typedef struct {
    sl_backend *backend;
    int64_t sms; /* multiprocessors of its own; with 0 it shares those that nobody reserved */
    sl_priority priority;
    sl_place place; /* of `sms`, or else of the config */
} sl_tenant;

/*
 * Sets each backend's `allotment`, and splits the memory that a run takes by default evenly. Comes
 * before any stream is made. The CPU has neither multiprocessors nor priorities to give.
 */
sl_status sl_backends_share(const sl_tenant *tenants, int count, sl_error *err);

static inline bool sl_backend_can_reserve(const sl_backend *backend)
{
    return backend->calls->survey != NULL;
}

#endif

/* The three backends, and the host's side as the two real ones have it. */
#ifndef SL_BACKEND_KINDS_H
#define SL_BACKEND_KINDS_H

#include "backend/backend.h"

/* After a failure too, a `*backend` that is not NULL is to be closed. */
sl_status sl_cpu_open(int workers, sl_backend **backend, sl_error *err);
sl_status sl_sim_open(const sl_backend_params *params, sl_backend **backend, sl_error *err);
sl_status sl_cuda_open(int index, sl_backend **backend, sl_error *err);

/* A zeroed struct of `bytes` that begins with an sl_backend, or NULL. */
void *sl_backend_allocate(size_t bytes, const sl_backend_calls *calls);

double sl_real_now(sl_backend *b);
void sl_real_submit(sl_backend *b, sl_pool *pool, sl_job *job);
/* Sleeps until the bell rings, but not so long that a request to stop goes unnoticed. */
void sl_real_sleep(sl_backend *b);

sl_status sl_pageable_allocate(size_t bytes, void **address, sl_error *err);

#endif

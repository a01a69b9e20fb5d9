/*
 * Copies the caller's frames into a slot. One core is slower than the bus, so a push uses several.
 * They take small pieces as they come, so that one that is late or slow holds nobody up.
 */
#include "api/library/state.h"

#include "base/clock.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_THREADS = 12, LEAST_BYTES_A_THREAD = 1 << 20, PIECE_BYTES = 128 << 10 };

/* The next slot usually comes within this, and waking a helper takes a good part of a copy. */
#define LINGER_SECONDS 200e-6

typedef struct {
    sl_job job;
    atomic_int at_work;
    sl_copiers *team;
} helper;

struct sl_copiers {
    sl_pool *pool; /* of the helpers; the caller copies too */
    sl_bell bell;
    helper helpers[MOST_THREADS - 1];

    /* Pieces are numbered through all copies, so a claim cannot be meant for an earlier one. */
    _Atomic int64_t offered, claimed, copied;
    /* These change only while all that were offered are copied. */
    int64_t first_piece;
    char *to;
    const char *from;
    size_t bytes;
};

static int count_helpers(size_t bytes, int most)
{
    return (int)sl_min((int64_t)(bytes / LEAST_BYTES_A_THREAD) - 1, most);
}

sl_status sl_copiers_create(size_t bytes, sl_copiers **copiers, sl_error *err)
{
    const int helpers = count_helpers(bytes, (int)sl_min(sl_core_count(), MOST_THREADS) - 1);
    if (helpers <= 0)
        return SL_OK;
    sl_copiers *c = *copiers = calloc(1, sizeof *c);
    if (!c)
        return sl_out_of_memory(err);
    sl_bell_init(&c->bell);
    return sl_pool_create(helpers, &c->bell, &c->pool, err);
}

/* Returns false if there is none left. */
static bool copy_a_piece(sl_copiers *c)
{
    int64_t piece = c->claimed;
    do {
        if (piece == c->offered)
            return false;
    } while (!atomic_compare_exchange_weak(&c->claimed, &piece, piece + 1));
    const size_t at = (size_t)(piece - c->first_piece) * PIECE_BYTES, rest = c->bytes - at;
    memcpy(c->to + at, c->from + at, rest < PIECE_BYTES ? rest : PIECE_BYTES);
    c->copied++;
    return true;
}

static void help(sl_job *job)
{
    for (double last = sl_now(); sl_now() < last + LINGER_SECONDS;) {
        if (copy_a_piece(((helper *)job)->team))
            last = sl_now();
        else
            sched_yield();
    }
}

void sl_copiers_copy(sl_copiers *c, void *to, const void *from, size_t bytes)
{
    const int helpers = c ? count_helpers(bytes, sl_pool_threads(c->pool)) : 0;
    if (helpers <= 0) {
        memcpy(to, from, bytes);
        return;
    }
    c->first_piece = c->offered;
    c->to = to;
    c->from = from;
    c->bytes = bytes;
    c->offered += sl_divide_up((int64_t)bytes, PIECE_BYTES);
    for (helper *h = c->helpers; h < c->helpers + helpers; h++) {
        if (h->at_work == 0) {
            *h = (helper){{.run = help, .unfinished = &h->at_work}, 1, c};
            sl_pool_submit(c->pool, &h->job);
        }
    }
    while (c->copied < c->offered) {
        if (!copy_a_piece(c))
            sched_yield();
    }
}

void sl_copiers_destroy(sl_copiers *c)
{
    if (!c)
        return;
    sl_pool_destroy(c->pool);
    sl_bell_destroy(&c->bell);
    free(c);
}

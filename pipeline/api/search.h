/*
 * The search behind `tune`: which setting to try next, and which is the best so far. It runs
 * nothing, and is told what was measured.
 */
#ifndef SL_API_SEARCH_H
#define SL_API_SEARCH_H

#include "api/trial.h"

enum { SL_MOST_CANDIDATES = 512, SL_MOST_SAMPLES = 7 };

typedef struct {
    double bytes_per_second;
    double worst_seconds; /* the latency of the slowest batch */
} sl_sample;

typedef struct {
    sl_choice choice;
    sl_sample samples[SL_MOST_SAMPLES];
    int sample_count;
    sl_sample median;
    bool unfit;       /* it could not be run */
    bool holds_input; /* so a larger batch would change nothing */
} sl_candidate;

typedef struct {
    /* The caller sets these, and zeroes the rest. */
    double deadline_seconds; /* 0 for none */
    int64_t period, most_depth;
    bool holds_schedule, holds_batch, holds_depth;
    bool exact; /* a second measurement would give the same */

    sl_candidate candidates[SL_MOST_CANDIDATES]; /* in the order tried */
    int count;
    int ranking[SL_MOST_CANDIDATES]; /* the best first */
} sl_search;

/* The candidate for `choice`, which is added if it is new. */
sl_candidate *sl_search_candidate(sl_search *search, sl_choice choice);
/* With NULL, it could not be run. */
void sl_search_record(sl_search *search, sl_candidate *candidate, const sl_sample *sample);

/* The next to measure, or NULL. Exploring tries the neighbours of the few best; confirming measures
 * those few and the first again, since the best of many noisy figures is likely to have been lucky.
 */
sl_candidate *sl_search_explore(sl_search *search);
sl_candidate *sl_search_confirm(sl_search *search);

static inline const sl_candidate *sl_search_ranked(const sl_search *search, int rank)
{
    return &search->candidates[search->ranking[rank]];
}

static inline bool sl_search_is_met(const sl_search *search, const sl_candidate *c)
{
    return !c->unfit &&
           (search->deadline_seconds <= 0 || c->median.worst_seconds <= search->deadline_seconds);
}

#endif

/* The search of `tune`, on made-up machines whose best setting is known and whose timings are
 * noisy. */
#include "suite.h"

#include "api/search.h"

#include <math.h>
#include <stdlib.h>

enum { PERIOD = 1000, MOST_DEPTH = 16, EXPLORING_TRIALS = 100, CONFIRMING_TRIALS = 30 };
#define NOISE 0.04

typedef struct {
    double best_batch, enough_depth;
    int best_schedule;
    unsigned short random[3];
} machine;

/* At most 1. Too few slots cost much; too many, a wrong batch or another schedule cost less. */
static sl_sample truth(const machine *m, sl_choice c)
{
    const double off = log2((double)c.batch / m->best_batch),
                 slots = (double)c.depth / m->enough_depth;
    const double rate = fmin(slots, pow(slots, -0.05)) / (1 + 0.03 * off * off) *
                        (c.schedule == m->best_schedule ? 1 : 0.85);
    return (sl_sample){rate, 1e-9 * (double)(c.batch * c.depth) / sqrt(rate)};
}

static void measure(machine *m, sl_search *search, sl_candidate *c)
{
    ck_assert(c->choice.batch >= 1 && c->choice.depth >= 1 && c->choice.depth <= MOST_DEPTH);
    ck_assert(c->choice.batch <= PERIOD || c->choice.batch % PERIOD == 0);
    sl_sample sample = truth(m, c->choice);
    sample.bytes_per_second *= 1 + NOISE * (2 * erand48(m->random) - 1);
    sl_search_record(search, c, &sample);
}

static sl_choice search_on(machine *m, double deadline_seconds)
{
    sl_search *search = calloc(1, sizeof *search);
    ck_assert_ptr_nonnull(search);
    search->deadline_seconds = deadline_seconds;
    search->period = PERIOD;
    search->most_depth = MOST_DEPTH;
    sl_candidate *c = sl_search_candidate(search, (sl_choice){SL_SCHEDULE_SLOTS, 1024000, 5});
    for (int n = 0; n < EXPLORING_TRIALS && c; n++, c = sl_search_explore(search))
        measure(m, search, c);
    for (int n = 0; n < CONFIRMING_TRIALS && (c = sl_search_confirm(search)); n++)
        measure(m, search, c);
    const sl_choice best = sl_search_ranked(search, 0)->choice;
    free(search);
    return best;
}

static machine make_machine(int seed)
{
    machine m = {.random = {(unsigned short)seed, 7, (unsigned short)(seed * 7919)}};
    static const double depths[] = {2, 3, 4, 6, 8, 12};
    m.best_batch = exp2(13 + 12 * erand48(m.random));
    m.enough_depth = depths[(int)(6 * erand48(m.random))];
    m.best_schedule = SL_SCHEDULE_SLOTS + (int)(4 * erand48(m.random));
    return m;
}

START_TEST(it_comes_within_five_percent_despite_noise)
{
    machine m = make_machine(_i);
    ck_assert_double_ge(truth(&m, search_on(&m, 0)).bytes_per_second, 0.95);
}
END_TEST

START_TEST(it_meets_a_deadline_at_near_the_best_rate_that_can)
{
    machine m = make_machine(_i);
    const double deadline = 1e-9 * m.best_batch * m.enough_depth / 5;
    double most = 0;
    for (int64_t batch = 125; batch < INT64_C(1) << 30; batch *= 2) {
        for (int64_t depth = 1; depth <= MOST_DEPTH; depth++) {
            const sl_sample s = truth(&m, (sl_choice){m.best_schedule, batch, depth});
            most = s.worst_seconds <= deadline ? fmax(most, s.bytes_per_second) : most;
        }
    }
    const sl_sample found = truth(&m, search_on(&m, deadline));
    ck_assert_double_le(found.worst_seconds, deadline);
    ck_assert_double_ge(found.bytes_per_second, 0.9 * most);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, it_comes_within_five_percent_despite_noise, 0, 30);
    tcase_add_loop_test(tests, it_meets_a_deadline_at_near_the_best_rate_that_can, 0, 30);
}

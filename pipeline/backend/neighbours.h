/*
 * Several `sim` machines whose kernels compete for the same multiprocessors. Each has its own
 * thread, but only one moves at a time, always the one whose clock is furthest behind. So a run
 * still repeats exactly.
 *
 * With a machine that has no neighbours, all of these but `join` do nothing.
 */
#ifndef SL_BACKEND_NEIGHBOURS_H
#define SL_BACKEND_NEIGHBOURS_H

#include "backend/machine.h"

/* While neither is in use. From then on no clock moves until every one of them is ready to. */
sl_status sl_neighbours_join(sl_machine *m, sl_machine *other, sl_error *err);
/* Once none of them is in use. */
void sl_neighbours_destroy(sl_machine *m);

/* Returns when it is the turn of `m`, if it is not already. */
void sl_neighbours_enter(sl_machine *m);
/* Lets the others catch up with `time`. Returns that, or an earlier one at which a kernel of `m`
 * can go on. */
double sl_neighbours_wait(sl_machine *m, double time);
/* For a machine with nothing to do: the others go on without it, until it enters again. */
void sl_neighbours_leave(sl_machine *m);

/* Gives blocks to those stalled kernels of `m` whose turn has come. */
void sl_neighbours_admit(sl_machine *m);

#endif

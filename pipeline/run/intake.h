/* The reading of a source that is taken in order. */
#ifndef SL_RUN_INTAKE_H
#define SL_RUN_INTAKE_H

#include "plan/plan.h"

/* Belongs to the one thread that reads the source. But for the first two, it starts zeroed. */
typedef struct {
    const sl_node *source;
    int64_t preloaded; /* the frames of one pass, if it is */

    int64_t file, position, passes;
    bool exhausted;
    int64_t paced; /* frames so far */
    double start;
} sl_intake;

/* As the source's `read`, from where the last call ended. It has `ended` after its last pass. */
sl_status sl_intake_read(sl_intake *intake, sl_read *request, sl_error *err);

/* A request for the frames that `request` still lacks. */
sl_read sl_read_rest(const sl_node *source, const sl_read *request);

/*
 * A thread that reads an intake without pause, and the frames that wait for a slot. It is for a
 * source whose sender cannot wait, or that drops frames sooner than fall behind.
 */
typedef struct sl_backlog sl_backlog;

/* The thread starts at once if the sender cannot wait, and otherwise with the first read. After a
 * failure too, `*backlog` is to be destroyed. */
sl_status sl_backlog_create(const sl_plan *plan, const sl_vertex *source, sl_intake *intake,
                            sl_backlog **backlog, sl_error *err);
/* In place of sl_intake_read. */
sl_status sl_backlog_read(sl_backlog *backlog, sl_read *request, sl_error *err);
/* Once the source is halted. */
void sl_backlog_destroy(sl_backlog *backlog);

#endif

#include "backend/sharing.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    const sl_tenant *first, *end; /* those of other devices lie between */
} device;

static const sl_tenant *next_on(const device *d, const sl_tenant *t)
{
    while (++t < d->end)
        if (strcmp(t->backend->name, d->first->backend->name) == 0)
            return t;
    return NULL;
}

/* Those before the piece `piece`. */
static int multiprocessors_before(const sl_partition *p, int piece)
{
    return piece > p->grains ? p->multiprocessors : piece * p->grain;
}

static sl_status grant(const sl_tenant *t, const sl_partition *p, int first, int end, sl_error *err)
{
    t->backend->allotment.multiprocessors =
        multiprocessors_before(p, end) - multiprocessors_before(p, first);
    t->backend->allotment.reserved = t->sms > 0;
    t->backend->target.is_confined = true;
    return t->backend->calls->confine(t->backend, first, end, err);
}

static sl_status refuse_sms(const sl_tenant *t, const sl_partition *p, int taken, sl_error *err)
{
    if (taken == 0)
        return sl_error_at(err, SL_REFUSED, &t->place, "pipeline",
                           "sms = %" PRId64 ", but %s has only %d multiprocessors", t->sms,
                           t->backend->name, p->multiprocessors);
    return sl_error_at(err, SL_REFUSED, &t->place, "pipeline",
                       "sms = %" PRId64 ", but other configs have reserved %d of the %d "
                       "multiprocessors of %s, which are given out in groups of %d",
                       t->sms, taken, p->multiprocessors, t->backend->name, p->grain);
}

static sl_status survey(const sl_tenant *t, sl_partition *p, sl_error *err)
{
    sl_error why = {0};
    if (t->backend->calls->survey(t->backend, p, &why) == SL_OK)
        return SL_OK;
    return sl_error_at(err, SL_FAILED, &t->place, "pipeline",
                       "cannot reserve multiprocessors on %s, as 'sms' asks: %.1024s",
                       t->backend->name, why.message);
}

/* Reservations take whole pieces from the front, in order. The other tenants share the rest. */
static sl_status divide_multiprocessors(const device *d, const sl_tenant *asker, sl_error *err)
{
    sl_partition p;
    SL_TRY(survey(asker, &p, err));
    int free_piece = 0;
    for (const sl_tenant *t = d->first; t; t = next_on(d, t)) {
        const int first = free_piece, taken = multiprocessors_before(&p, first);
        if (t->sms > p.multiprocessors - taken)
            return refuse_sms(t, &p, taken, err);
        while (multiprocessors_before(&p, free_piece) - taken < t->sms)
            free_piece++;
        SL_TRY(t->sms > 0 ? grant(t, &p, first, free_piece, err) : SL_OK);
    }
    for (const sl_tenant *t = d->first; t; t = next_on(d, t)) {
        if (t->sms == 0 && multiprocessors_before(&p, free_piece) == p.multiprocessors)
            return sl_error_at(err, SL_REFUSED, &t->place, NULL,
                               "other configs have reserved all %d multiprocessors of %s, which "
                               "are given out in groups of %d; lower their 'sms'",
                               p.multiprocessors, t->backend->name, p.grain);
        SL_TRY(t->sms == 0 ? grant(t, &p, free_piece, p.grains + 1, err) : SL_OK);
    }
    return SL_OK;
}

/* A stream's usual priority is the lowest there is, so `normal` rises only to make room below. */
static sl_urgency urgency_of(sl_priority priority, bool any_low)
{
    if (priority == SL_PRIORITY_HIGH)
        return SL_URGENCY_HIGHEST;
    return priority == SL_PRIORITY_NORMAL && any_low ? SL_URGENCY_RAISED : SL_URGENCY_USUAL;
}

static sl_status share_device(const device *d, sl_error *err)
{
    const sl_tenant *asker = NULL;
    size_t tenants = 1;
    bool any_low = false;
    for (const sl_tenant *t = d->first; t; t = next_on(d, t)) {
        tenants += t != d->first;
        any_low |= t->priority == SL_PRIORITY_LOW;
        asker = !asker && t->sms > 0 ? t : asker;
    }
    for (const sl_tenant *t = d->first; t; t = next_on(d, t)) {
        t->backend->target.memory_bytes /= tenants;
        t->backend->allotment.urgency = urgency_of(t->priority, any_low);
    }
    if (!asker || !sl_backend_can_reserve(asker->backend))
        return SL_OK;
    return divide_multiprocessors(d, asker, err);
}

sl_status sl_backends_share(const sl_tenant *tenants, int count, sl_error *err)
{
    for (const sl_tenant *t = tenants; t < tenants + count; t++) {
        const sl_tenant *first = tenants;
        while (strcmp(first->backend->name, t->backend->name) != 0)
            first++;
        SL_TRY(first == t ? share_device(&(device){t, tenants + count}, err) : SL_OK);
    }
    return SL_OK;
}

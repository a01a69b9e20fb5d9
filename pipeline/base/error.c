#include "base/error.h"

#include <stdio.h>
#include <string.h>

sl_status sl_error_at_list(sl_error *err, sl_status status, const sl_place *place,
                           const char *section, const char *format, va_list arguments)
{
    if (err->status != SL_OK)
        return err->status;
    char *end = err->message; /* the precisions below keep the prefix within the buffer */
    if (place && place->line > 0)
        end += sprintf(end, "%.512s:%d: ", place->file, place->line);
    else if (place)
        end += sprintf(end, "%.512s: ", place->file);
    if (section)
        end += sprintf(end, "[%.128s] ", section);
    vsnprintf(end, sizeof err->message - (size_t)(end - err->message), format, arguments);
    return err->status = status;
}

sl_status sl_error_at(sl_error *err, sl_status status, const sl_place *place, const char *section,
                      const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    status = sl_error_at_list(err, status, place, section, format, arguments);
    va_end(arguments);
    return status;
}

sl_status sl_error_set(sl_error *err, sl_status status, const sl_node *node, const char *format,
                       ...)
{
    va_list arguments;
    va_start(arguments, format);
    status = sl_error_at_list(err, status, node ? node->place : NULL, node ? node->name : NULL,
                              format, arguments);
    va_end(arguments);
    return status;
}

sl_status sl_error_keep(sl_error *err, const sl_error *from)
{
    if (err->status == SL_OK && from->status != SL_OK)
        *err = *from;
    return err->status;
}

void sl_warn(const sl_node *node, const char *format, ...)
{
    if (!node->client || !node->client->warn)
        return;
    sl_error text = {0};
    va_list arguments;
    va_start(arguments, format);
    sl_error_at_list(&text, SL_FAILED, node->place, node->name, format, arguments);
    va_end(arguments);
    node->client->warn(node->client->context, text.message);
}

bool sl_stopping(const sl_node *node)
{
    return __atomic_load_n(&node->halted, __ATOMIC_RELAXED) || sl_client_stops(node->client);
}

/*
 * Finds the first error in a compiler's output, and says where the user typed it. They look like
 *
 *     user-text-0:3:14: error: expected ';'        from gcc and clang
 *     user-text-0(3): error: expected a ";"        from NVRTC
 */
#include "jit/code.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *line, *words, *end;
} complaint;

static complaint first_complaint(const char *log)
{
    const char *words = strstr(log, "undefined reference");
    const char *label = strstr(log, "error");
    while (label && label[strlen("error")] != ':' && strncmp(label, "error #", 7) != 0)
        label = strstr(label + 1, "error");
    if (label && strchr(label, ':') && (!words || label < words))
        words = strchr(label, ':') + 1;
    words = words ? words + strspn(words, " ") : log;

    const char *line = words;
    while (line > log && line[-1] != '\n')
        line--;
    const char *end = strchrnul(words, '\n'), *flag = strstr(words, " [-W");
    return (complaint){line, words, flag && flag < end ? flag : end};
}

/* An error in a macro of ours is followed by a note that names the text that used it. */
static const sl_quote *find_quote(const sl_code *code, const complaint *c, long *line)
{
    const char *name = strstr(c->line, SL_QUOTE_NAME);
    char *rest = NULL;
    const long number = name ? strtol(name + strlen(SL_QUOTE_NAME), &rest, 10) : 0;
    if (number < 0 || number >= code->quote_count)
        return NULL;
    *line = rest && *rest ? strtol(rest + 1, NULL, 10) : 1;
    return &code->quotes[number];
}

sl_status sl_code_blame(const sl_code *code, const char *log, sl_error *err)
{
    const complaint c = first_complaint(log);
    const int length = (int)(c.end - c.words);
    long line;
    const sl_quote *quote = find_quote(code, &c, &line);
    if (!quote)
        return sl_fail(err, code->node, "cannot compile the generated code: %.*s",
                       (int)(c.end - c.line), c.line);
    sl_place place = quote->place;
    if (place.line > 0)
        place.line += (int)sl_max(0, sl_min(line, quote->lines) - 1);
    return sl_error_at(err, SL_REFUSED, &place, quote->node->name, "%.*s%s%s", length, c.words,
                       quote->hint ? "; " : "", quote->hint ? quote->hint : "");
}

/* Reads INI text into an sl_config. */
#include "config/config.h"

#include "base/file.h"

#include <errno.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    sl_config *config;
    sl_place place;
    sl_error *err;
} parser;

static sl_status SL_PRINTF(2) refuse_line(const parser *p, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    sl_error_at_list(p->err, SL_REFUSED, &p->place, NULL, format, arguments);
    va_end(arguments);
    return p->err->status;
}

/* Without a byte-order mark, UTF-16 shows as a zero beside each of the first letters. */
static bool is_wide_text(sl_span text)
{
    if (sl_span_take(&text, "\xff\xfe") || sl_span_take(&text, "\xfe\xff"))
        return true;
    const char *t = text.begin;
    return sl_span_bytes(text) >= 4 && !t[0] != !t[1] && !t[0] == !t[2] && !t[1] == !t[3] &&
           strchr("[#; \t\r\n", t[0] ? t[0] : t[1]);
}

static sl_status check_is_text(const parser *p, sl_span text)
{
    if (is_wide_text(text))
        return refuse_line(p, "this file is UTF-16 or UTF-32; save it as UTF-8");
    if (memchr(text.begin, '\0', sl_span_bytes(text)))
        return refuse_line(p, "this is binary data, not a config; a data file goes after -i");
    if (sl_span_bytes(text) > SL_MAX_CONFIG_BYTES)
        return refuse_line(p, "a config may take %d MiB at most", SL_MAX_CONFIG_BYTES >> 20);
    return SL_OK;
}

/* Comments are not checked: they may be in any encoding. */
static sl_status check_printable(const parser *p, sl_span text)
{
    for (const char *at = text.begin; at < text.end; at++)
        if (((unsigned char)*at < ' ' && *at != '\t') || *at == '\x7f')
            return refuse_line(p, "this line holds the control character 0x%02x; a config is text",
                               (unsigned)*at);
    errno = 0;
    json_t *valid = json_stringn(text.begin, sl_span_bytes(text));
    if (!valid && errno == ENOMEM)
        return sl_out_of_memory(p->err);
    if (!valid)
        return refuse_line(p, "this line is not UTF-8; save the file as UTF-8");
    json_decref(valid);
    return SL_OK;
}

static bool is_blank_or_comment(sl_span text)
{
    sl_span_take_blanks(&text);
    return text.begin == text.end || *text.begin == '#' || *text.begin == ';';
}

/* `line` follows the '['. A name may hold ']', so it runs to the one that ends the line's text. */
static sl_status parse_heading(const parser *p, sl_span line)
{
    const char *closing = line.begin;
    while (closing < line.end &&
           !(*closing == ']' && is_blank_or_comment((sl_span){closing + 1, line.end})))
        closing++;
    const sl_span name = sl_span_trim((sl_span){line.begin, closing});
    if (check_printable(p, name) != SL_OK)
        return p->err->status;
    if (closing == line.end && memchr(line.begin, ']', sl_span_bytes(line)))
        return refuse_line(p, "text follows the ']'; put each key on a line of its own");
    if (closing == line.end)
        return refuse_line(p, "'[%.*s' lacks its closing ']'", sl_span_shown(name), name.begin);
    if (name.begin == name.end)
        return refuse_line(p, "a section needs a name, as in [fft]");
    return sl_config_add_section(p->config, name, p->place, p->err);
}

static sl_status parse_entry(const parser *p, sl_span line)
{
    const sl_span text = sl_span_trim(sl_span_before_comment(line));
    const char *sign = text.begin;
    while (sign < text.end && *sign != '=' && *sign != ':')
        sign++;
    const sl_span key = sl_span_trim((sl_span){text.begin, sign});
    if (check_printable(p, key) != SL_OK)
        return p->err->status;
    if (sign == text.end || key.begin == key.end)
        return refuse_line(p, "expected '[section]' or 'key = value', not '%.*s'",
                           sl_span_shown(text), text.begin);
    if (p->config->count == 0)
        return refuse_line(p,
                           "'%.*s' comes before any section; put it under one, such as [pipeline]",
                           sl_span_shown(key), key.begin);

    sl_section *section = &p->config->sections[p->config->count - 1];
    const sl_span value = sl_span_trim(sl_span_before_comment((sl_span){sign + 1, line.end}));
    if (check_printable(p, value) != SL_OK)
        return p->err->status;
    if (sl_span_has_open_quote(value))
        return sl_error_at(p->err, SL_REFUSED, &p->place, section->name,
                           "the value of '%.*s' opens a quote and does not close it",
                           sl_span_shown(key), key.begin);
    return sl_section_add_entry(section, key, sl_span_unquote(value), p->place, p->err);
}

/* Takes one line from `text`. It ends with LF, CR or CR LF. */
static sl_span take_line(sl_span *text)
{
    sl_span line = {text->begin, text->begin};
    while (line.end < text->end && *line.end != '\n' && *line.end != '\r')
        line.end++;
    text->begin = line.end;
    sl_span_take(text, "\r");
    sl_span_take(text, "\n");
    return line;
}

static sl_status parse_text(parser *p, sl_span text)
{
    sl_status status = check_is_text(p, text);
    while (status == SL_OK && text.begin < text.end) {
        sl_span line = take_line(&text);
        p->place.line++;
        sl_span_take_blanks(&line); /* a byte-order mark is one */
        if (sl_span_take(&line, "["))
            status = parse_heading(p, line);
        else if (!is_blank_or_comment(line))
            status = parse_entry(p, line);
    }
    return status;
}

sl_status sl_config_parse(const char *file, const char *text, size_t bytes, sl_config **config,
                          sl_error *err)
{
    *config = NULL;
    parser p = {.config = calloc(1, sizeof *p.config), .err = err};
    if (!p.config)
        return sl_out_of_memory(err);
    p.place.file = p.config->file = strdup(file);
    const sl_status status =
        p.place.file ? parse_text(&p, (sl_span){text, text + bytes}) : sl_out_of_memory(err);
    if (status == SL_OK)
        *config = p.config;
    else
        sl_config_destroy(p.config);
    return status;
}

sl_status sl_config_read_text(const char *path, char **text, size_t *bytes, sl_error *err)
{
    /* Only the pages that are read into are touched. */
    if (!(*text = malloc(SL_MAX_CONFIG_BYTES + 2)))
        return sl_out_of_memory(err);
    const int code = sl_file_read_start(path, *text, SL_MAX_CONFIG_BYTES + 1, bytes);
    (*text)[*bytes] = '\0';
    if (code != 0)
        return sl_refuse(err, NULL, "cannot read the config '%s': %s", path, strerror(code));
    return SL_OK;
}

sl_status sl_config_read(const char *path, sl_config **config, sl_error *err)
{
    *config = NULL;
    char *text;
    size_t bytes = 0;
    sl_status status = sl_config_read_text(path, &text, &bytes, err);
    if (status == SL_OK)
        status = sl_config_parse(path, text, bytes, config, err);
    free(text);
    return status;
}

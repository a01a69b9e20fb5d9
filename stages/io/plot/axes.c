#include "io/plot/axes.h"

#include <float.h>
#include <jansson.h>
#include <math.h>
#include <string.h>

#define MINUS "\u2212"
enum { MOST_TICKS = 32, DIGIT_PIXELS = 8 };

void sl_svg_text(FILE *svg, const char *text)
{
    json_t *as_utf8 = json_string(text);
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        const bool is_no_character = c[0] == 0xef && c[1] == 0xbf && c[2] >= 0xbe;
        if (strchr("<>&", *c)) {
            fprintf(svg, "&#%d;", *c);
        } else if (*c < ' ' || (*c > 127 && !as_utf8) || is_no_character) {
            fputc('?', svg);
            c += is_no_character ? 2 : 0;
        } else {
            fputc(*c, svg);
        }
    }
    json_decref(as_utf8);
}

typedef struct {
    const char *text;
    double factor;
} prefix;

/* Radio up to 10 GHz reads best in MHz, and nobody counts in kiloseconds. */
static prefix prefix_for(const sl_scale *scale, double size)
{
    static const prefix prefixes[] = {{"G", 1e9},  {"M", 1e6},       {"k", 1e3}, {"", 1},
                                      {"m", 1e-3}, {"\u00b5", 1e-6}, {"n", 1e-9}};
    enum { PLAIN = 3, LAST = 6 };
    if (!scale->takes_prefix || size == 0)
        return prefixes[PLAIN];
    const bool is_time = strcmp(scale->unit, "s") == 0;
    int p = is_time ? PLAIN : size < 1e10;
    while (p < (is_time ? LAST : PLAIN) && size < prefixes[p].factor)
        p++;
    return prefixes[p];
}

void sl_scale_print(FILE *svg, const sl_scale *scale, double value, int digits)
{
    const prefix p = prefix_for(scale, fabs(value));
    fprintf(svg, "%s%.*g", value < 0 ? MINUS : "", digits, fabs(value) / p.factor);
    if (scale->unit)
        fprintf(svg, " %s%s", p.text, scale->unit);
}

/* The least of 1, 2 or 5 times a power of ten that cuts the scale into at most `parts`. */
static double tick_step(const sl_scale *scale, double parts)
{
    const double least = fabs(scale->to / parts - scale->from / parts);
    const double power = pow(10, floor(log10(least))), digit = least / power * (1 - 1e-9);
    const double step = power * (digit <= 1 ? 1 : digit <= 2 ? 2 : digit <= 5 ? 5 : 10);
    return scale->is_whole ? fmax(step, 1) : step;
}

void sl_scale_fit(sl_scale *scale, double low, double high)
{
    if (low > high)
        low = high = 0;
    const double size = fmax(fabs(low), fabs(high));
    const double margin = size < 1e-290 ? 1 : high - low < 1e-12 * size ? size / 10 : 0;
    scale->from = fmax(low - margin, -DBL_MAX);
    scale->to = fmin(high + margin, DBL_MAX);
    const double step = tick_step(scale, 8);
    scale->from = fmax(step * floor(scale->from / step), -DBL_MAX);
    scale->to = fmin(step * ceil(scale->to / step), DBL_MAX);
}

typedef struct {
    int count, widest; /* in characters */
    prefix prefix;
    double value[MOST_TICKS];
    char label[MOST_TICKS][40]; /* without its sign */
} ticks;

static void find_ticks(const sl_scale *scale, double parts, ticks *t)
{
    const double low = fmin(scale->from, scale->to), high = fmax(scale->from, scale->to);
    const double step = tick_step(scale, parts), first = ceil(low / step - 1e-6);
    *t = (ticks){.prefix = prefix_for(scale, fmax(-low, high))};
    const double size = fmax(-low, high) / t->prefix.factor;
    const double decimals = fmin(ceil(-log10(step / t->prefix.factor) - 1e-6), 400);
    for (; t->count < MOST_TICKS && first + t->count <= high / step + 1e-6; t->count++) {
        const double value = t->value[t->count] = (first + t->count) * step;
        const double shown = fabs(value) / t->prefix.factor;
        char *label = t->label[t->count];
        if (size >= 1e-4 && size < 1e7)
            snprintf(label, sizeof *t->label, "%.*f", (int)fmax(decimals, 0), shown);
        else
            snprintf(label, sizeof *t->label, "%.*e",
                     value == 0 ? 0 : (int)fmin(fmax(floor(log10(size)) + decimals, 0), 16), shown);
        if (value == 0 && strchr(label, 'e'))
            strcpy(label, "0");
        t->widest = (int)fmax(t->widest, (double)strlen(label) + (value < 0));
    }
}

static void draw_line(FILE *svg, const char *colour, double x, double y, char way, double length)
{
    fprintf(svg, "<path d=\"M%.1f %.1f%c%g\" stroke=\"%s\"/>", x, y, way, length, colour);
}

static void draw_tick(FILE *svg, double share, sl_box box, sl_side side, bool with_grid)
{
    static const char ink[] = "#333", faint[] = "#e2e2e2";
    if (side == SL_BELOW) {
        const double x = box.left + share * box.width, y = box.top + box.height;
        if (with_grid)
            draw_line(svg, faint, x, box.top, 'v', box.height);
        draw_line(svg, ink, x, y, 'v', 5);
        fprintf(svg, "<text x=\"%.1f\" y=\"%g\">", x, y + 21);
        return;
    }
    const double x = box.left + (side == SL_RIGHT ? box.width : 0), out = side == SL_RIGHT ? 1 : -1;
    const double y = box.top + (1 - share) * box.height;
    if (with_grid)
        draw_line(svg, faint, box.left, y, 'h', box.width);
    draw_line(svg, ink, x, y, 'h', 5 * out);
    fprintf(svg, "<text x=\"%g\" y=\"%.1f\" dy=\"4.5\">", x + 9 * out, y);
}

static void draw_name(FILE *svg, const sl_scale *scale, const ticks *t, sl_box box, sl_side side)
{
    const double room = t->widest * DIGIT_PIXELS + 20;
    const double x = side == SL_LEFT ? fmax(box.left - room, 16) : box.left + box.width + room + 10;
    fputs("<text text-anchor=\"middle\" font-size=\"14\" ", svg);
    if (side == SL_BELOW)
        fprintf(svg, "x=\"%g\" y=\"%g\">", box.left + box.width / 2, box.top + box.height + 46);
    else
        fprintf(svg, "transform=\"translate(%g %g) rotate(-90)\">", x, box.top + box.height / 2);
    sl_svg_text(svg, scale->name);
    if (scale->unit)
        fprintf(svg, " (%s%s)", t->prefix.text, scale->unit);
    fputs("</text>\n", svg);
}

void sl_scale_draw(FILE *svg, const sl_scale *scale, sl_box box, sl_side side, bool with_grid)
{
    static const char *const classes[] = {"below", "left", "right"};
    static const char *const anchors[] = {"middle", "end", "start"};
    ticks t;
    find_ticks(scale, side == SL_BELOW ? 12.5 : 10, &t);
    if (side == SL_BELOW && t.count * (t.widest + 3) * DIGIT_PIXELS > box.width)
        find_ticks(scale, 5, &t);
    fprintf(svg, "<g class=\"%s\" text-anchor=\"%s\">\n", classes[side], anchors[side]);
    for (int i = 0; i < t.count; i++) {
        draw_tick(svg, sl_scale_share(scale, t.value[i]), box, side, with_grid);
        fprintf(svg, "%s%s</text>\n", t.value[i] < 0 ? MINUS : "", t.label[i]);
    }
    draw_name(svg, scale, &t, box, side);
    fputs("</g>\n", svg);
}

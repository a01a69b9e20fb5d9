/* What the forms of the reference share, and its form for a terminal. */
#include "report/reference.h"

#include "config/settings.h"
#include "report/columns.h"

#include <math.h>
#include <string.h>

enum { NAME_WIDTH = 14 };

const sl_stage sl_reference_settings = {
    .name = "pipeline",
    .help = "Says how to run, never what comes out. The section is optional, and is not a node. A "
            "flag of the same name, such as `--batch`, wins over a key.",
    .example = "[pipeline]\nschedule = stages\nbatch = 4Ki\ndepth = 3\n\n"
               "[generate]\nframes = 20k\n\n[discard]\n",
    .options = sl_settings_options,
};

/* As a user would type it. */
static sl_description limit_text(double limit)
{
    int exponent;
    if (frexp(limit, &exponent) == 0.5 && limit >= 0x1p20)
        return sl_text("2^%d", exponent - 1);
    return sl_text("%.10g", limit);
}

sl_description sl_reference_values(const sl_option *option, const char *quote)
{
    static const char *const kinds[] = {
        [SL_OPTION_INTEGER] = "a whole number",
        [SL_OPTION_NUMBER] = "a number",
        [SL_OPTION_SECONDS] = "a time",
        [SL_OPTION_SWITCH] = "yes or no",
        [SL_OPTION_CHOICE] = "",
        [SL_OPTION_TYPE] = "a type",
        [SL_OPTION_TEXT] = "text",
        [SL_OPTION_SHAPE] = "a shape",
        [SL_OPTION_RANGE] = "low, high",
        [SL_OPTION_AMOUNT] = "a whole number or a share",
    };
    sl_description values = sl_text("%s", kinds[option->type]);
    if (option->least != 0 || option->most != 0) {
        sl_text_append(&values, " from %s", limit_text(option->least).text);
        if (option->most >= option->least &&
            option->most < 1e18) /* beyond that, a limit only guards the arithmetic */
            sl_text_append(&values, " to %s%s", limit_text(option->most).text,
                           option->type == SL_OPTION_SECONDS ? " s" : "");
    }
    for (const char *const *word = option->words; word && *word; word++) {
        const char *joint = word[1] ? ", " : option->type == SL_OPTION_CHOICE ? " or " : ", or ";
        sl_text_append(&values, "%s%s%s%s", values.text[0] ? joint : "", quote, *word, quote);
    }
    return values;
}

int sl_reference_summary_length(const sl_stage *stage)
{
    const char *end = strstr(stage->help, ". ");
    return (int)(end ? (size_t)(end + 1 - stage->help) : strlen(stage->help));
}

static void write_entry(FILE *out, const char *name, const char *text)
{
    sl_paragraph_write(out, fprintf(out, "  %-*s", NAME_WIDTH - 2, sl_text("%s ", name).text),
                       text);
}

void sl_reference_write_list(FILE *out, const sl_stage *const *stages)
{
    for (; *stages; stages++)
        write_entry(out, (*stages)->name,
                    sl_text("%.*s", sl_reference_summary_length(*stages), (*stages)->help).text);
    fputs("\n'slipstream stages NAME' shows one; 'slipstream stages pipeline' shows the keys of "
          "[pipeline].\n",
          out);
}

static void write_ports(FILE *out, const char *heading, const sl_port *ports)
{
    if (ports)
        fprintf(out, "\n%s\n", heading);
    for (; ports && ports->name; ports++)
        write_entry(
            out, ports->name,
            sl_text("%s%s", ports->help ? ports->help : "", ports->optional ? " (optional)" : "")
                .text);
}

static void write_options(FILE *out, const sl_option *option)
{
    if (option && option->name)
        fputs("\nOptions\n", out);
    for (; option && option->name; option++) {
        sl_description values = sl_reference_values(option, "");
        if (option->required)
            sl_text_append(&values, "; required");
        if (option->preset)
            sl_text_append(&values, "; default %s", option->preset);
        write_entry(out, option->name, option->help ? option->help : "");
        write_entry(out, "", sl_text("(%s)", values.text).text);
    }
}

static void write_example(FILE *out, const char *line)
{
    fputs("\nExample\n", out);
    while (*line) {
        const int length = (int)strcspn(line, "\n");
        fprintf(out, "%s%.*s\n", length ? "  " : "", length, line);
        line += length + (line[length] == '\n');
    }
}

void sl_reference_write_stage(FILE *out, const sl_stage *stage)
{
    fprintf(out, "[%s]\n", stage->name);
    sl_paragraph_write(out, fprintf(out, "  "), stage->help);
    if (stage->equals)
        fprintf(out, "\nEquals\n  %s\n", stage->equals);
    write_ports(out, "Inputs", stage->inputs);
    write_ports(out, "Outputs", stage->outputs);
    write_options(out, stage->options);
    if (stage->example)
        write_example(out, stage->example);
}

#include "cli/arguments.h"

#include "cli/ready.h"

#include <string.h>

enum { LINE_WIDTH = 96 };

static void write_flag(FILE *out, const sl_flag *flag)
{
    char form[64];
    snprintf(form, sizeof form, "%2s%s %s %s", flag->letter ? flag->letter : "",
             flag->letter ? "," : " ", flag->name, flag->value ? flag->value : "");
    fprintf(out, "  %-26s%s\n", form, flag->help);
}

static void write_commands(FILE *out)
{
    fputs("Slipstream runs a graph of stages, declared in an INI file, over a stream of frames.\n\n"
          "Usage: slipstream COMMAND [ARGUMENT] [FLAGS]\n\nCommands:\n",
          out);
    for (const sl_command *c = sl_commands; c < sl_commands + SL_COMMAND_COUNT; c++)
        fprintf(out, "  %-8s%-11s%s\n", c->name, c->operand ? c->operand : "", c->help);
}

static void write_ready_configs(FILE *out)
{
    sl_ready_names names = sl_ready_config_names();
    if (!*names.text)
        return;
    fputs("\nReady configs, which CONFIG may name:\n   ", out);
    int width = 0;
    for (char *rest = names.text + 1, *name; (name = strsep(&rest, " "));) {
        if (width + (int)strlen(name) > LINE_WIDTH)
            width = fprintf(out, "\n   ");
        width += fprintf(out, " %s", name);
    }
    fputc('\n', out);
}

void sl_help_write(FILE *out, const sl_command *command)
{
    if (command)
        fprintf(out, "Usage: slipstream %s %s%s[FLAGS]\n\n%s\n", command->name,
                command->operand ? command->operand : "", command->operand ? " " : "",
                command->help);
    else
        write_commands(out);
    fputs(command ? "\nFlags:\n" : "\nFlags ('slipstream COMMAND --help' lists those of one):\n",
          out);
    for (const sl_flag *flag = sl_flags; flag < sl_flags + SL_FLAG_COUNT; flag++)
        if (!command || flag->commands & sl_command_bit(command))
            write_flag(out, flag);
    if (!command || command->needs_operand)
        write_ready_configs(out);
    if (!command)
        fputs("\nExit status: 0 done; 1 the run failed, or an input cannot be read; 2 wrong usage "
              "or config;\n128 + the signal after a clean stop.\n"
              "\nExample: slipstream run spectrum -i capture_433.92M_250k.cu8\n",
              out);
}

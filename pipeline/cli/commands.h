#ifndef SL_CLI_COMMANDS_H
#define SL_CLI_COMMANDS_H

#include "cli/arguments.h"

sl_status sl_command_run(const sl_arguments *arguments, sl_error *err);
sl_status sl_command_check(const sl_arguments *arguments, sl_error *err);
sl_status sl_command_verify(const sl_arguments *arguments, sl_error *err);
sl_status sl_command_compare(const sl_arguments *arguments, sl_error *err);
sl_status sl_command_tune(const sl_arguments *arguments, sl_error *err);
sl_status sl_command_stages(const sl_arguments *arguments, sl_error *err);
sl_status sl_command_devices(const sl_arguments *arguments, sl_error *err);

/* The index of the wait that --drop-wait names, or SL_NONE without that flag. */
sl_status sl_wait_to_drop(const sl_arguments *arguments, const sl_plan *plan, int *wait,
                          sl_error *err);

#endif

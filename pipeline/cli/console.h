/* The user at the terminal: warnings and progress on standard error, and Ctrl-C. */
#ifndef SL_CLI_CONSOLE_H
#define SL_CLI_CONSOLE_H

#include "cli/arguments.h"

/* Prints warnings, and asks for a stop once a signal is caught. */
extern const sl_client sl_console_client;

/* From now on SIGINT, SIGTERM and SIGHUP ask for a stop, and a second of them ends the program. A
 * crash in a user's code fails its node. */
void sl_console_catch_signals(void);
int sl_console_signal(void); /* the one that was caught, or 0 */

/* These draw progress on a terminal, unless --quiet was given; erase it after the run. */
sl_run_params sl_console_run_params(const sl_arguments *arguments);
void sl_console_erase_progress(void);

#endif

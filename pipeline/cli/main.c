#include "cli/console.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

static sl_status dispatch(const sl_arguments *arguments, sl_error *err)
{
    if (sl_argument(arguments, SL_FLAG_HELP))
        sl_help_write(stdout, arguments->command);
    else if (sl_argument(arguments, SL_FLAG_VERSION))
        puts("slipstream " SL_VERSION);
    else
        return arguments->command->run(arguments, err);
    return SL_OK;
}

static sl_status flush_output(sl_error *err)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return SL_OK;
    return sl_error_set(err, errno == EPIPE ? SL_CLOSED : SL_FAILED, NULL,
                        "cannot write to standard output: %s", strerror(errno));
}

static int exit_status(sl_status status, const sl_error *err)
{
    switch (status) {
    case SL_OK:
        return 0;
    case SL_CLOSED:
        return 128 + SIGPIPE;
    case SL_STOPPED:
        return 128 + sl_console_signal();
    default:
        fprintf(stderr, "%s\n", err->message);
        return status == SL_REFUSED ? 2 : 1;
    }
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        sl_help_write(stderr, NULL);
        return 2;
    }
    /* A closed pipe and a file-size limit become failed writes, so other outputs are closed. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    sl_error err = {0};
    sl_arguments arguments;
    sl_status status = sl_arguments_parse(argc, argv, &arguments, &err);
    arguments.pipeline.client = &sl_console_client;
    if (status == SL_OK)
        status = dispatch(&arguments, &err);
    const sl_status flushed = flush_output(&err);
    sl_arguments_release(&arguments);
    return exit_status(status != SL_OK ? status : flushed, &err);
}

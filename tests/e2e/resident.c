/*
 * The program, kept running so that the tests on a GPU start CUDA only once. Each line of input is
 * a JSON array: the working folder, the files for standard output and error, and a command line.
 * The answer is the exit status.
 */
#undef main /* which the build has renamed in the program's own files */

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int sl_main(int argc, char **argv);

enum { FOLDER, OUTPUT, ERRORS, COMMAND, MOST_WORDS = 256 };

static int serve(const json_t *request)
{
    char *words[MOST_WORDS] = {0};
    const size_t count = json_array_size(request);
    if (count <= COMMAND || count >= MOST_WORDS)
        return -1;
    for (size_t w = 0; w < count; w++)
        words[w] = (char *)json_string_value(json_array_get(request, w));
    if (chdir(words[FOLDER]) != 0 || !freopen("/dev/null", "r", stdin) ||
        !freopen(words[OUTPUT], "w", stdout) || !freopen(words[ERRORS], "w", stderr))
        return -1;
    const int status = sl_main((int)count - COMMAND, words + COMMAND);
    fflush(NULL);
    return status;
}

int main(void)
{
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", 0); /* as many as any command may ask for */
    FILE *requests = fdopen(dup(STDIN_FILENO), "r");
    const int answers = dup(STDOUT_FILENO);
    for (json_t *request; (request = json_loadf(requests, JSON_DISABLE_EOF_CHECK, NULL));) {
        dprintf(answers, "%d\n", serve(request));
        json_decref(request);
    }
    return fclose(requests) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

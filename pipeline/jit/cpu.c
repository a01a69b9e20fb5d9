/* Code for the CPU: the system's C compiler makes a shared library, which is loaded from memory. */
#include "jit/code.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#define FLAGS                                                                                      \
    "-std=gnu11 -O3 -pipe -fPIC -shared -fvisibility=hidden -ffp-contract=off -fno-math-errno "    \
    "-fno-trapping-math -fstack-clash-protection -fgnu89-inline -Wl,-z,defs"

enum { MOST_WORDS = 40 };

static const char *const files[] = {"code.c", "code.so", "log"};
enum { SOURCE, LIBRARY, LOG, FILE_COUNT };

/* A relative path is made whole in `path`, since the compiler starts in another folder. Links are
 * not followed: ccache tells by its name what to run. */
static const char *program(char path[PATH_MAX])
{
    const char *chosen = getenv("SLIPSTREAM_CC");
    if (!chosen || !chosen[0])
        return "cc";
    if (chosen[0] == '/' || !strchr(chosen, '/') || !getcwd(path, PATH_MAX))
        return chosen;
    snprintf(strchr(path, '\0'), PATH_MAX - strlen(path), "/%s", chosen);
    return path;
}

/* Not -march=native, which would mean something else to another machine that shares the cache. */
static const char *instruction_sets(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl"))
        return "-mavx512bw -mavx512dq -mavx512vl -mfma";
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return "-mavx2 -mfma";
#endif
    return "";
}

static sl_status describe(sl_description *target, sl_error *err)
{
    (void)err;
    struct utsname system;
    uname(&system);
    char path[PATH_MAX];
    const char *name = program(path);
    name += sl_max(0, (int64_t)strlen(name) - 120); /* its end tells the most */
    snprintf(target->text, sizeof target->text, "%.12s %.120s " FLAGS " %s", system.machine, name,
             instruction_sets());
    return SL_OK;
}

/* Our environment, with messages in English so that sl_code_blame can read them. */
static char **plain_environment(void)
{
    size_t count = 0;
    while (environ[count])
        count++;
    char **variables = calloc(count + 2, sizeof(char *));
    if (variables) {
        variables[0] = "LC_ALL=C";
        for (size_t from = 0, to = 1; from < count; from++) {
            if (strncmp(environ[from], "LC_ALL=", strlen("LC_ALL=")) != 0)
                variables[to++] = environ[from];
        }
    }
    return variables;
}

/* Returns an errno. The compiler works in `folder`, and never sees a name that a user chose. */
static int run_compiler(const char *name, int folder, int *exit_status)
{
    char line[512], *words[MOST_WORDS] = {(char *)name}, *rest = line;
    snprintf(line, sizeof line, FLAGS " %s %s -o %s -lm", instruction_sets(), files[SOURCE],
             files[LIBRARY]);
    for (int w = 1; (words[w] = strtok_r(NULL, " ", &rest));)
        w++;

    char **variables = plain_environment();
    if (!variables)
        return ENOMEM;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addfchdir_np(&actions, folder);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, files[LOG], O_WRONLY | O_CREAT, 0600);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    pid_t child;
    int code = posix_spawnp(&child, words[0], &actions, NULL, words, variables);
    /* A host program that ignores SIGCHLD leaves no status, and then the files alone tell. */
    while (code == 0 && waitpid(child, exit_status, 0) < 0 && errno == EINTR)
        continue;
    posix_spawn_file_actions_destroy(&actions);
    free(variables);
    return code;
}

static sl_status compile_in(int folder, const sl_code *code, sl_blob *binary, sl_error *err)
{
    const int source = openat(folder, files[SOURCE], O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    const bool written = source >= 0 && dprintf(source, "%s", code->text) >= 0;
    if ((source >= 0 && close(source) != 0) || !written)
        return sl_fail(err, code->node, "cannot write code to compile: %s", strerror(errno));

    char path[PATH_MAX];
    const char *name = program(path);
    int exit_status = 0;
    const int failure = run_compiler(name, folder, &exit_status);
    if (failure != 0)
        return sl_fail(err, code->node,
                       "needs a C compiler on the CPU, and cannot run '%s': %s; install gcc or "
                       "clang, or name one in SLIPSTREAM_CC",
                       name, strerror(failure));
    if (exit_status == 0 && !(*binary = sl_blob_read(folder, files[LIBRARY])).data &&
        errno != ENOENT)
        return sl_fail(err, code->node, "cannot read compiled code: %s", strerror(errno));
    if (binary->data)
        return SL_OK;
    if (sl_stopping(code->node)) /* Ctrl-C reaches the compiler too */
        return sl_error_set(err, SL_STOPPED, code->node, "stopped while compiling");
    const sl_blob log = sl_blob_read(folder, files[LOG]);
    const sl_status status = log.data && strstr(log.data, "error")
                                 ? sl_code_blame(code, log.data, err)
                                 : sl_fail(err, code->node, "'%s' made no library: %.200s", name,
                                           log.bytes ? log.data : "it gave no reason");
    free(log.data);
    return status;
}

static sl_status compile(const sl_code *code, sl_blob *binary, sl_error *err)
{
    const char *parent = getenv("TMPDIR");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/slipstream-XXXXXX", parent && parent[0] ? parent : "/tmp");
    const int folder = mkdtemp(path) ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (folder < 0) {
        sl_fail(err, code->node, "cannot make the folder '%s' to compile in: %s; set TMPDIR", path,
                strerror(errno));
        rmdir(path);
        return err->status;
    }
    const sl_status status = compile_in(folder, code, binary, err);
    for (int f = 0; f < FILE_COUNT; f++)
        unlinkat(folder, files[f], 0);
    close(folder);
    rmdir(path);
    return status;
}

/* The file stays open, since the loader would take another with its number for the same library. */
static sl_status load(sl_code *code, const sl_blob *binary, sl_error *err)
{
    code->file = memfd_create("slipstream", MFD_CLOEXEC);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", code->file);
    const bool written =
        code->file >= 0 && write(code->file, binary->data, binary->bytes) == (ssize_t)binary->bytes;
    if (written && (code->module = dlopen(path, RTLD_NOW)))
        return SL_OK;
    sl_fail(err, code->node, "cannot load compiled code: %s",
            written ? dlerror() : strerror(errno));
    if (code->file >= 0)
        close(code->file);
    return SL_FAILED;
}

static void unload(sl_code *code)
{
    dlclose(code->module);
    close(code->file);
}

const sl_compiler sl_cpu_compiler = {describe, compile, load, unload};

sl_function sl_code_function(const sl_code *code, const char *name)
{
    const void *address = dlsym(code->module, name);
    sl_function function;
    memcpy(&function, &address, sizeof function);
    return function;
}

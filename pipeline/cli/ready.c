#include "cli/ready.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FOLDER "share/slipstream/configs"
#define EXTENSION ".ini"

/* Beside the program in a build tree, and beside its folder once it is installed. */
static bool find_folder(char folder[PATH_MAX])
{
    char program[PATH_MAX], guess[PATH_MAX + sizeof "/../" FOLDER];
    if (!realpath("/proc/self/exe", program))
        return false;
    *strrchr(program, '/') = '\0';
    snprintf(guess, sizeof guess, "%s/" FOLDER, program);
    if (realpath(guess, folder))
        return true;
    snprintf(guess, sizeof guess, "%s/../" FOLDER, program);
    return realpath(guess, folder) != NULL;
}

static int is_config(const struct dirent *entry)
{
    const char *dot = strchr(entry->d_name, '.');
    return dot && strcmp(dot, EXTENSION) == 0;
}

sl_ready_names sl_ready_config_names(void)
{
    sl_ready_names names = {""};
    char folder[PATH_MAX];
    struct dirent **entries = NULL;
    const int count = find_folder(folder) ? scandir(folder, &entries, is_config, alphasort) : 0;
    for (int n = 0; n < count; n++) {
        const char *file = entries[n]->d_name;
        const size_t used = strlen(names.text);
        snprintf(names.text + used, sizeof names.text - used, " %.*s", (int)strcspn(file, "."),
                 file);
        free(entries[n]);
    }
    free(entries);
    return names;
}

static bool is_a_name(const char *word)
{
    struct stat file;
    return !strpbrk(word, "/.") && (stat(word, &file) != 0 || S_ISDIR(file.st_mode));
}

sl_status sl_ready_config_find(const char *word, char **path, sl_error *err)
{
    char folder[PATH_MAX], ready[2 * PATH_MAX];
    if (is_a_name(word) && find_folder(folder)) {
        snprintf(ready, sizeof ready, "%s/%.*s" EXTENSION, folder, NAME_MAX, word);
        if (access(ready, F_OK) != 0)
            return sl_refuse(err, NULL,
                             "cannot read the config '%.255s': it is neither a file nor one of "
                             "the ready ones:%s",
                             word, sl_ready_config_names().text);
        word = ready;
    }
    return (*path = strdup(word)) ? SL_OK : sl_out_of_memory(err);
}

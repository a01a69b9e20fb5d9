#include "graph/files.h"

#include "base/description.h"

#include <glob.h>
#include <limits.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_LINKS = 40 }; /* as many as Linux follows */

/* A file that exists is its inode. One that does not is its folder's inode and its name. */
typedef struct {
    dev_t device;
    ino_t inode;
    mode_t mode;             /* 0 unless it exists */
    char name[NAME_MAX + 1]; /* last: the tree keeps only as much as is in use */
} identity;

typedef struct {
    const char *path;
    sl_file_use use;
    const char *node; /* or NULL */
    const char *role; /* in its place: "the config itself" */
    identity file;    /* the key; last, for the sake of its name */
} file_user;

struct sl_files {
    void *tree;              /* of the first file_user of each file, for tsearch */
    const char *standard[2]; /* the node that uses "-", by sl_file_use */
};

static int compare_files(const void *left, const void *right)
{
    const identity *a = &((const file_user *)left)->file;
    const identity *b = &((const file_user *)right)->file;
    if (a->device != b->device)
        return a->device < b->device ? -1 : 1;
    if (a->inode != b->inode)
        return a->inode < b->inode ? -1 : 1;
    return strcmp(a->name, b->name);
}

/* Opening a dangling link for writing creates the file that it points to. */
static bool identify_missing(const char *path, identity *file)
{
    char at[PATH_MAX];
    char target[PATH_MAX];
    if (snprintf(at, sizeof at, "%s%s", *path == '/' ? "" : "./", path) >= (int)sizeof at)
        return false;
    for (int links = 0; links < MOST_LINKS; links++) {
        const ssize_t bytes = readlink(at, target, sizeof target);
        if (bytes <= 0)
            break;
        char *start = *target == '/' ? at : strrchr(at, '/') + 1;
        if (bytes >= at + sizeof at - start)
            return false;
        memcpy(start, target, (size_t)bytes);
        start[bytes] = '\0';
    }

    char *name = strrchr(at, '/') + 1;
    if (strlen(name) > NAME_MAX)
        return false;
    strcpy(file->name, name);
    *name = '\0';
    struct stat folder;
    if (stat(at, &folder) != 0)
        return false;
    file->device = folder.st_dev;
    file->inode = folder.st_ino;
    return true;
}

static bool is_standard(const char *path)
{
    return strcmp(path, "-") == 0;
}

/* False for a path that could be neither opened nor created: its user will say why. */
static bool identify(const char *path, sl_file_use use, identity *file)
{
    struct stat found;
    const int descriptor = use == SL_FILE_READ ? STDIN_FILENO : STDOUT_FILENO;
    if ((is_standard(path) ? fstat(descriptor, &found) : stat(path, &found)) != 0)
        return !is_standard(path) && identify_missing(path, file);
    *file = (identity){.device = found.st_dev, .inode = found.st_ino, .mode = found.st_mode};
    return true;
}

static bool can_share(const file_user *first, const file_user *second)
{
    const mode_t mode = first->file.mode;
    if (S_ISCHR(mode))
        return true;
    if (first->use != second->use)
        return S_ISSOCK(mode); /* its two directions are separate */
    return first->use == SL_FILE_READ && !S_ISFIFO(mode) && !S_ISSOCK(mode);
}

static const char *standard_name(sl_file_use use)
{
    return use == SL_FILE_READ ? "standard input" : "standard output";
}

static sl_description describe(const file_user *user)
{
    return is_standard(user->path) ? sl_text("%s", standard_name(user->use))
                                   : sl_text("'%.380s'", user->path);
}

static sl_status refuse_clash(const file_user *first, const file_user *second,
                              const sl_place *place, sl_error *err)
{
    const char *verb = second->use == SL_FILE_READ ? "read" : "write";
    if (!first->node)
        return sl_error_at(err, SL_REFUSED, place, second->node,
                           "cannot %s %s: it is %s; choose another path", verb,
                           describe(second).text, first->role);
    const bool same_spelling = strcmp(describe(first).text, describe(second).text) == 0;
    return sl_error_at(err, SL_REFUSED, place, second->node,
                       "cannot %s %s: [%s] %s the same file%s%s; choose another path", verb,
                       describe(second).text, first->node,
                       first->use == SL_FILE_READ ? "reads" : "writes", same_spelling ? "" : " as ",
                       same_spelling ? "" : describe(first).text);
}

/* Fills in user->file, and says in `is_new` whether the tree could take it. */
static sl_status check_user(const sl_files *files, file_user *user, const sl_place *place,
                            bool *is_new, sl_error *err)
{
    *is_new = false;
    const char *rival = is_standard(user->path) ? files->standard[user->use] : NULL;
    if (rival)
        return sl_error_at(err, SL_REFUSED, place, user->node,
                           "cannot use %s: [%s] already does; give one of them a file",
                           standard_name(user->use), rival);
    if (!identify(user->path, user->use, &user->file))
        return SL_OK;
    const file_user *const *first = tfind(user, &files->tree, compare_files);
    *is_new = !first;
    return !first || can_share(*first, user) ? SL_OK : refuse_clash(*first, user, place, err);
}

static sl_status add_user(sl_files *files, file_user user, const sl_place *place, sl_error *err)
{
    bool is_new;
    if (check_user(files, &user, place, &is_new, err) != SL_OK)
        return err->status;
    if (is_standard(user.path))
        files->standard[user.use] = user.node;
    if (!is_new)
        return SL_OK;
    const size_t bytes = offsetof(file_user, file.name) + strlen(user.file.name) + 1;
    void *kept = malloc(bytes);
    if (kept)
        memcpy(kept, &user, bytes);
    if (kept && tsearch(kept, &files->tree, compare_files))
        return SL_OK;
    free(kept);
    return sl_out_of_memory(err);
}

/* A config may be parsed from memory, and a model may be built in, so `path` may name no file. */
static sl_status protect(sl_files *files, const char *path, const char *role, sl_error *err)
{
    if (!path || is_standard(path) || access(path, F_OK) != 0)
        return SL_OK;
    return add_user(files, (file_user){path, SL_FILE_READ, .role = role}, NULL, err);
}

sl_status sl_files_create(const sl_config *config, const sl_graph_params *params, sl_files **files,
                          sl_error *err)
{
    *files = calloc(1, sizeof **files);
    if (!*files)
        return sl_out_of_memory(err);
    for (char *const *plugin = params->plugins; plugin && *plugin; plugin++)
        SL_TRY(add_user(*files, (file_user){*plugin, SL_FILE_READ, .node = "pipeline"}, NULL, err));
    SL_TRY(protect(*files, params->model, "the model", err));
    return protect(*files, config->file, "the config itself", err);
}

/* A pipe or a device holds nothing that could be lost. */
static sl_status protect_stored(sl_files *files, const char *path, sl_error *err)
{
    struct stat file;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return SL_OK;
    return protect(files, path, "a file of a config that cannot start", err);
}

static sl_status protect_matches(sl_files *files, const char *pattern, sl_error *err)
{
    SL_TRY(protect_stored(files, pattern, err));
    glob_t found = {0};
    sl_status status =
        glob(pattern, 0, NULL, &found) == GLOB_NOSPACE ? sl_out_of_memory(err) : SL_OK;
    for (size_t f = 0; f < found.gl_pathc && status == SL_OK; f++)
        status = protect_stored(files, found.gl_pathv[f], err);
    globfree(&found);
    return status;
}

sl_status sl_graph_create_remains(const sl_config *config, sl_graph **graph, sl_error *err)
{
    if (!(*graph = calloc(1, sizeof **graph)))
        return sl_out_of_memory(err);
    SL_TRY(sl_files_create(config, &(sl_graph_params){0}, &(*graph)->files, err));
    for (const sl_section *s = config->sections; s < config->sections + config->count; s++) {
        const sl_entry *path = sl_section_entry(s, "path");
        SL_TRY(path ? protect_matches((*graph)->files, path->value, err) : SL_OK);
    }
    return SL_OK;
}

void sl_files_destroy(sl_files *files)
{
    if (files)
        tdestroy(files->tree, free);
    free(files);
}

sl_status sl_claim_file(sl_node *node, const char *path, sl_file_use use, sl_error *err)
{
    sl_vertex *vertex = (sl_vertex *)node;
    const size_t count = (size_t)vertex->claim_count;
    if ((count & (count - 1)) == 0) { /* the room doubles at each power of two */
        sl_claim *claims = reallocarray(vertex->claims, count ? 2 * count : 1, sizeof *claims);
        if (!claims)
            return sl_out_of_memory(err);
        vertex->claims = claims;
    }
    char *copy = strdup(path);
    if (!copy)
        return sl_out_of_memory(err);
    vertex->claims[vertex->claim_count++] = (sl_claim){copy, use};
    return add_user(vertex->files, (file_user){.path = copy, .use = use, .node = node->name},
                    node->place, err);
}

sl_status sl_graph_check_output(const sl_graph *graph, const char *flag, const char *path,
                                sl_error *err)
{
    bool is_new;
    return check_user(graph->files, &(file_user){.path = path, .use = SL_FILE_WRITTEN},
                      &(sl_place){.file = flag}, &is_new, err);
}

sl_status sl_graph_check_apart(const sl_graph *graph, const sl_graph *other, const char *other_name,
                               sl_error *err)
{
    sl_error clash = {0};
    for (int n = 0; n < graph->count; n++) {
        const sl_vertex *v = graph->vertices[n];
        for (int c = 0; c < v->claim_count; c++) {
            bool is_new;
            file_user user = {v->claims[c].path, v->claims[c].use, .node = v->node.name};
            if (check_user(other->files, &user, v->node.place, &is_new, &clash) != SL_OK)
                return sl_refuse(err, NULL, "%.1500s (the clash is with %.500s)", clash.message,
                                 other_name);
        }
    }
    return SL_OK;
}

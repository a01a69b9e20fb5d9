#include "io/sequence.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DIGITS "0123456789"

typedef struct {
    const char *start, *end; /* NULL if there is none */
    int width;
} placeholder;

/* Is `at` in the name of a folder that exists, such as 50%done? */
static bool names_folder(const char *path, const char *at)
{
    const char *slash = strchr(at, '/');
    sl_path folder;
    if (slash)
        snprintf(folder.text, sizeof folder.text, "%.*s", (int)(slash + 1 - path), path);
    return slash && access(folder.text, F_OK) == 0;
}

static placeholder find_placeholder(const char *path)
{
    for (const char *at = strchr(path, '%'); at; at = strchr(at + 1, '%')) {
        size_t digits = strspn(at + 1, DIGITS);
        if (at[1 + digits] == 'd' && (digits == 0 || (at[1] == '0' && digits <= 3)) &&
            !names_folder(path, at))
            return (placeholder){at, at + digits + 2, (int)strtol(at + 1, NULL, 10)};
    }
    return (placeholder){0};
}

bool sl_path_is_numbered(const char *path)
{
    return find_placeholder(path).start != NULL;
}

void sl_path_number(const char *numbered, int64_t number, sl_path *path)
{
    placeholder place = find_placeholder(numbered);
    if (!place.start) /* a folder has just been given that name */
        place.start = place.end = strchr(numbered, '\0');
    snprintf(path->text, sizeof path->text, "%.*s%0*" PRId64 "%s", (int)(place.start - numbered),
             numbered, place.width, number, place.end);
}

static int compare_in_numeric_order(const void *left, const void *right)
{
    const char *a = *(char *const *)left, *b = *(char *const *)right;
    while (*a && (*a == *b || (isdigit((unsigned char)*a) && isdigit((unsigned char)*b)))) {
        if (!isdigit((unsigned char)*a)) {
            a++, b++;
            continue;
        }
        a += strspn(a, "0");
        b += strspn(b, "0");
        size_t a_digits = strspn(a, DIGITS), b_digits = strspn(b, DIGITS);
        int order = a_digits == b_digits ? memcmp(a, b, a_digits) : a_digits < b_digits ? -1 : 1;
        if (order != 0)
            return order;
        a += a_digits;
        b += b_digits;
    }
    int order = (unsigned char)*a - (unsigned char)*b;
    return order != 0 ? order : strcmp(*(char *const *)left, *(char *const *)right);
}

/* A glob for `path`, with any number in place of the placeholder. From malloc. */
static char *escape(const char *path, placeholder place)
{
    char *pattern = malloc(2 * strlen(path) + sizeof "[0-9]*"), *end = pattern;
    for (const char *at = path; pattern && *at;) {
        if (at == place.start) {
            end = stpcpy(end, "[0-9]*");
            at = place.end;
            continue;
        }
        if (strchr("*?[\\", *at))
            *end++ = '\\';
        *end++ = *at++;
    }
    if (pattern)
        *end = '\0';
    return pattern;
}

/* The glob also matches f1_old.png, which no number gives. */
static void keep_numbered(const char *numbered, placeholder place, glob_t *files)
{
    size_t kept = 0;
    for (size_t i = 0; i < files->gl_pathc; i++) {
        char *found = files->gl_pathv[i];
        sl_path expected;
        sl_path_number(numbered, strtoll(found + (place.start - numbered), NULL, 10), &expected);
        if (strcmp(found, expected.text) == 0)
            files->gl_pathv[kept++] = found;
        else
            free(found);
    }
    files->gl_pathc = kept;
}

static void drop_folders(glob_t *marked)
{
    size_t kept = 0;
    for (size_t i = 0; i < marked->gl_pathc; i++) {
        char *found = marked->gl_pathv[i];
        if (found[strlen(found) - 1] == '/')
            free(found);
        else
            marked->gl_pathv[kept++] = found;
    }
    marked->gl_pathc = kept;
}

sl_status sl_sequence_claim(sl_node *node, const char *pattern, sl_file_use use, glob_t *files,
                            sl_error *err)
{
    *files = (glob_t){0};
    bool is_plain = use == SL_FILE_READ && access(pattern, F_OK) == 0;
    placeholder place = is_plain ? (placeholder){0} : find_placeholder(pattern);
    char *escaped = is_plain || place.start ? escape(pattern, place) : strdup(pattern);
    int marks = use == SL_FILE_READ && !is_plain ? GLOB_MARK : 0;
    int result = escaped ? glob(escaped, GLOB_NOSORT | marks, NULL, files) : GLOB_NOSPACE;
    free(escaped);
    if (result == GLOB_NOSPACE)
        return sl_fail(err, node, "out of memory");
    if (marks)
        drop_folders(files);
    if (place.start)
        keep_numbered(pattern, place, files);
    if (files->gl_pathc > 1)
        qsort(files->gl_pathv, files->gl_pathc, sizeof(char *), compare_in_numeric_order);
    for (size_t i = 0; i < files->gl_pathc; i++) {
        if (sl_claim_file(node, files->gl_pathv[i], use, err) != SL_OK)
            return err->status;
    }
    return SL_OK;
}

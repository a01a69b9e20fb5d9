#include "cli/documents.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct sl_document {
    sl_flag_id flag;
    const char *path;
    FILE *file; /* NULL once it is written */
    struct stat identity;
    bool made;
} sl_document;

static sl_trace_writer *writer_of(const char *path)
{
    static const struct {
        const char *extension;
        sl_trace_writer *write;
    } formats[] = {
        {".html", sl_trace_write_page},
        {".json", sl_trace_write_chrome},
        {".svg", sl_trace_write_picture},
    };
    const char *extension = strrchr(path, '.');
    for (size_t f = 0; f < sizeof formats / sizeof *formats && extension; f++)
        if (strcasecmp(extension, formats[f].extension) == 0)
            return formats[f].write;
    return NULL;
}

sl_status sl_documents_check(const sl_arguments *arguments, const sl_graph *graph, sl_error *err)
{
    const char *report = sl_argument(arguments, SL_FLAG_REPORT);
    if (report)
        SL_TRY(sl_graph_check_output(graph, "--report", report, err));
    for (int n = 0; n < arguments->given[SL_FLAG_TRACE].count; n++) {
        const char *path = arguments->given[SL_FLAG_TRACE].values[n];
        if (!writer_of(path))
            return sl_refuse(err, NULL, "--trace: '%s' must end in .html, .json or .svg", path);
        SL_TRY(sl_graph_check_output(graph, "--trace", path, err));
    }
    return SL_OK;
}

static sl_status fail_document(const sl_document *d, sl_error *err)
{
    return sl_fail(err, NULL, "%s: cannot write '%s': %s", sl_flags[d->flag].name, d->path,
                   strerror(errno));
}

static sl_status open_document(sl_documents *documents, sl_flag_id flag, const char *path,
                               sl_error *err)
{
    sl_document *d = &documents->list[documents->count++];
    *d = (sl_document){flag, path, .file = strcmp(path, "-") == 0 ? stdout : fopen(path, "wxe")};
    d->made = d->file && d->file != stdout;
    if (!d->file)
        d->file = fopen(path, "ae");
    if (!d->file || fstat(fileno(d->file), &d->identity) != 0)
        return fail_document(d, err);
    for (const sl_document *other = documents->list; other < d; other++)
        if (other->identity.st_dev == d->identity.st_dev &&
            other->identity.st_ino == d->identity.st_ino)
            return sl_refuse(err, NULL, "%s: cannot write '%s': %s writes the same file",
                             sl_flags[flag].name, path, sl_flags[other->flag].name);
    return SL_OK;
}

sl_status sl_documents_open(const sl_arguments *arguments, sl_documents *documents, sl_error *err)
{
    const char *report = sl_argument(arguments, SL_FLAG_REPORT);
    const int traces = arguments->given[SL_FLAG_TRACE].count;
    if (!(documents->list = calloc((size_t)traces + 1, sizeof *documents->list)))
        return sl_out_of_memory(err);
    if (report)
        SL_TRY(open_document(documents, SL_FLAG_REPORT, report, err));
    for (int n = 0; n < traces; n++)
        SL_TRY(open_document(documents, SL_FLAG_TRACE, arguments->given[SL_FLAG_TRACE].values[n],
                             err));
    return SL_OK;
}

static sl_status empty_document(const sl_document *d, sl_error *err)
{
    if (d->file != stdout && S_ISREG(d->identity.st_mode) && ftruncate(fileno(d->file), 0) != 0)
        return fail_document(d, err);
    return SL_OK;
}

static sl_status finish_document(sl_document *d, sl_error *err)
{
    FILE *file = d->file;
    d->file = NULL;
    if (file == stdout)
        return SL_OK;
    const bool failed = ferror(file) != 0;
    return fclose(file) != 0 || failed ? fail_document(d, err) : SL_OK;
}

sl_status sl_documents_write_report(sl_documents *documents, const sl_summary *summaries, int count,
                                    sl_error *err)
{
    sl_document *d = documents->list;
    if (documents->count == 0 || d->flag != SL_FLAG_REPORT)
        return SL_OK;
    SL_TRY(empty_document(d, err));
    SL_TRY(sl_summaries_write_json(d->file, summaries, count, err));
    return finish_document(d, err);
}

sl_status sl_documents_write_traces(sl_documents *documents, const sl_trace *trace, sl_error *err)
{
    for (sl_document *d = documents->list; d < documents->list + documents->count; d++) {
        if (d->flag != SL_FLAG_TRACE)
            continue;
        SL_TRY(empty_document(d, err));
        SL_TRY(writer_of(d->path)(d->file, trace, err));
        SL_TRY(finish_document(d, err));
    }
    return SL_OK;
}

void sl_documents_close(sl_documents *documents)
{
    for (int n = 0; n < documents->count; n++) {
        const sl_document *d = &documents->list[n];
        if (d->file && d->file != stdout)
            fclose(d->file);
        if (d->file && d->made)
            unlink(d->path);
    }
    free(documents->list);
    *documents = (sl_documents){0};
}

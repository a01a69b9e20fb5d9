/* Builds up a text, and gets it compiled: from the cache if it can. */
#include "jit/code.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char prelude[] = {
#include "jit/prelude.jit.h.inc"
};

static const char elements[] = {
#include "slipstream/element.jit.h.inc"
};

sl_code *sl_code_create(sl_node *node)
{
    sl_code *code = calloc(1, sizeof *code);
    if (!code || !(code->writer = open_memstream(&code->text, &code->bytes))) {
        free(code);
        return NULL;
    }
    code->node = node;
    fputs(prelude, code->writer);
    sl_code_include(code, elements);
    return node->code = code;
}

void sl_code_destroy(sl_code *code)
{
    if (!code)
        return;
    if (code->compiler)
        code->compiler->unload(code);
    fclose(code->writer);
    for (int q = 0; q < code->quote_count; q++)
        free(code->quotes[q].hint);
    free(code->quotes);
    free(code->text);
    free(code);
}

void sl_code_add(sl_code *code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vfprintf(code->writer, format, arguments);
    va_end(arguments);
}

void sl_code_include(sl_code *code, const char *header)
{
    int h = 0;
    while (code->headers[h] && code->headers[h] != header)
        h++;
    if (code->headers[h])
        return;
    assert(h + 1 < SL_MOST_HEADERS);
    code->headers[h] = header;
    fputc('\n', code->writer);
    for (const char *line = header, *next; *line; line = next) {
        next = strchrnul(line, '\n');
        next += *next != '\0';
        if (strncmp(line, "#include", strlen("#include")) != 0)
            fwrite(line, 1, (size_t)(next - line), code->writer);
    }
}

/* The compiler sees no real name, so no name needs escaping and the cache serves any copy. */
void sl_code_quote(sl_code *code, const sl_node *node, sl_place place, const char *hint,
                   const char *text)
{
    sl_quote *quotes = reallocarray(code->quotes, code->quote_count + 1U, sizeof *quotes);
    code->lacks_memory |= !quotes;
    if (!quotes)
        return;
    int lines = 1;
    for (const char *end = text; (end = strchr(end, '\n')) && *++end;)
        lines++;
    sl_code_add(code, "\n#line 1 \"" SL_QUOTE_NAME "%d\"\n%s\n", code->quote_count, text);
    quotes[code->quote_count++] = (sl_quote){node, place, lines, hint ? strdup(hint) : NULL};
    code->quotes = quotes;
}

const char *sl_code_type(sl_type type)
{
#define NAME(constant, T) [constant] = #T,
    static const char *const names[] = {SL_EACH_REAL_TYPE(NAME) NAME(SL_CU8, sl_cu8) NAME(
        SL_CS8, sl_cs8) NAME(SL_CS16, sl_cs16) NAME(SL_CF32, sl_cf32)};
#undef NAME
    return names[type];
}

sl_description sl_code_number(double value, sl_type type)
{
    sl_description literal;
    value = type == SL_F32 ? (float)value : value;
    if (isfinite(value))
        snprintf(literal.text, sizeof literal.text, "%a%s", value, type == SL_F32 ? "F" : "");
    else
        strcpy(literal.text, isnan(value) ? "NAN" : value > 0 ? "INFINITY" : "-INFINITY");
    return literal;
}

const char *sl_code_text(sl_code *code)
{
    code->lacks_memory |= fflush(code->writer) != 0 || ferror(code->writer);
    return code->text;
}

static bool load_cached(sl_code *code, const sl_compiler *compiler, const char *target)
{
    const sl_blob binary = sl_cache_find(target, code->text);
    sl_error ignored = {0}; /* what does not load is compiled again */
    const bool loaded = binary.data && compiler->load(code, &binary, &ignored) == SL_OK;
    free(binary.data);
    return loaded;
}

static sl_status load_fresh(sl_code *code, const sl_compiler *compiler, const char *target,
                            sl_error *err)
{
    sl_blob binary = {0};
    sl_status status = compiler->compile(code, &binary, err);
    if (status == SL_OK)
        status = compiler->load(code, &binary, err);
    if (status == SL_OK && !strstr(code->text, "#include \"")) /* that file may change */
        sl_cache_keep(target, code->text, &binary);
    free(binary.data);
    return status;
}

sl_status sl_code_compile(sl_code *code, bool on_gpu, sl_error *err)
{
    if (!code || !sl_code_text(code) || code->lacks_memory)
        return sl_out_of_memory(err);
    const sl_compiler *compiler = on_gpu ? &sl_gpu_compiler : &sl_cpu_compiler;
    sl_description target;
    SL_TRY(compiler->describe(&target, err));
    if (!load_cached(code, compiler, target.text))
        SL_TRY(load_fresh(code, compiler, target.text, err));
    code->compiler = compiler;
    return SL_OK;
}

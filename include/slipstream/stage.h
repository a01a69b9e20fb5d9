/*
 * How to write a stage. Plain C11; stage_cuda.cuh adds what a .cu file needs.
 *
 * A stage is one constant `sl_stage`. At load its options are parsed from its table, and `shape`
 * says what the node makes and how it walks its input. From then on it is handed arrays of frames.
 * It never allocates, waits or sees where one batch ends and the next begins.
 *
 * plugin.h makes a plugin of your stages, and says how the structs here may change.
 */
#ifndef SLIPSTREAM_STAGE_H
#define SLIPSTREAM_STAGE_H

#include "slipstream/frames.h"
#include "slipstream/status.h"

#ifdef __cplusplus
extern "C" {
#endif

#if SL_HAVE_CUDA
#define SL_IF_CUDA(function) function
#else
#define SL_IF_CUDA(function) NULL
#endif

/* Compiles a CPU loop for AVX2 as well, and picks one when the program starts. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) &&                            \
    !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
#define SL_VECTORISED __attribute__((target_clones("avx2", "default"), flatten))
#else
#define SL_VECTORISED
#endif

#define SL_PRINTF(at) __attribute__((format(printf, at, (at) + 1)))

typedef struct sl_node sl_node;
typedef struct sl_code sl_code; /* see code.h */

/* ---- Errors ---------------------------------------------------------------------------------- */

/* Where something was typed: a line of a file, or with line 0, a command-line flag. */
typedef struct sl_place {
    const char *file;
    int line;
} sl_place;

/* Each puts "job.ini:14: [node] " before the text, unless `node` is NULL. An sl_error starts
 * zeroed, and the first error wins: later ones leave it alone, and return its status. */
sl_status sl_error_set(sl_error *err, sl_status status, const sl_node *node, const char *format,
                       ...) SL_PRINTF(4);
#define sl_fail(err, node, ...) sl_error_set(err, SL_FAILED, node, __VA_ARGS__)
#define sl_refuse(err, node, ...) sl_error_set(err, SL_REFUSED, node, __VA_ARGS__)

/* As sl_refuse, but at the line that set the option `key`. */
sl_status sl_refuse_option(sl_error *err, const sl_node *node, const char *key, const char *format,
                           ...) SL_PRINTF(4);

/* Any thread. */
void sl_warn(const sl_node *node, const char *format, ...) SL_PRINTF(2);

/* ---- Options --------------------------------------------------------------------------------- */

typedef enum {
    SL_OPTION_INTEGER, /* int64_t; words[k] is stored as -1 - k */
    SL_OPTION_NUMBER,  /* double */
    SL_OPTION_SECONDS, /* double */
    SL_OPTION_SWITCH,  /* bool */
    SL_OPTION_CHOICE,  /* int: the index in `words` */
    SL_OPTION_TYPE,    /* sl_type */
    SL_OPTION_TEXT,    /* const char *, which outlives the node */
    SL_OPTION_SHAPE,   /* sl_shape */
    SL_OPTION_RANGE,   /* double[2], finite and rising */
    SL_OPTION_AMOUNT,  /* sl_amount */
} sl_option_type;

/* A whole number of things (512), or a share of them (50%, 0.5). */
typedef struct {
    double value;
    bool is_share;
} sl_amount;

/* One row of the table that drives parsing, `slipstream stages` and the manual. */
typedef struct {
    const char *name; /* NULL ends the table */
    sl_option_type type;
    size_t offset;
    const char *preset; /* as a user would type it; NULL leaves the field zero */
    bool required;
    double least, most;       /* of a number, inclusive; both 0 for no limit */
    const char *const *words; /* ends with NULL */
    const char *help;
} sl_option;

bool sl_option_given(const sl_node *node, const char *key);
/* Where `key` was set, or else where the node starts. */
sl_place sl_option_place(const sl_node *node, const char *key);

/* The file that the option `key` names, relative to the config. From malloc, or NULL. */
char *sl_option_path(const sl_node *node, const char *key);

/* Both are from malloc. The text has no byte-order mark, and its lines end in '\n'. */
typedef struct {
    char *path, *text;
} sl_text_file;

/* In `shape`: reads the file that the option `key` names, relative to the config. The caller frees
 * what is in `file`, also after a failure. */
sl_status sl_option_read_file(sl_node *node, const char *key, sl_text_file *file, sl_error *err);

/* The candidate that `name` is most likely a slip for, or NULL. `candidates` ends with NULL. */
const char *sl_nearest_name(const char *name, const char *const *candidates);

/* ---- Ops: the work of a node ----------------------------------------------------------------- */

/* For CPU code; kernels call sl_device_fault. */
static inline void sl_fault(sl_outcome *outcome, int64_t frame, int fault)
{
    if (sl_fault_word(frame, fault) > outcome->fault)
        outcome->fault = sl_fault_word(frame, fault);
}

/* Likewise sl_device_doubt. `doubt` indexes the stage's `doubts`. */
static inline void sl_doubt(sl_outcome *outcome, int64_t frame, int doubt)
{
    sl_doubts *doubts = &outcome->doubts[doubt];
    doubts->frames++;
    if (sl_fault_word(frame, doubt) > doubts->word)
        doubts->word = sl_fault_word(frame, doubt);
}

typedef struct {
    int multiprocessors; /* that this run may use */
    int threads_per_multiprocessor;
    size_t shared_bytes_per_block; /* the most that a kernel may ask for */
    size_t shared_bytes_per_multiprocessor;
    int threads_per_block, blocks_per_multiprocessor, registers_per_multiprocessor;
} sl_limits;

/*
 * One op's share of one batch. An op is called when it has frames to take or to make, so either
 * count alone may be 0. Batches run side by side: write only to `out`, `scratch`, `state`,
 * `outcome`.
 *
 * A call may be recorded and replayed for a later batch whose sl_work is the same, so what it
 * launches must follow from this struct alone.
 */
typedef struct {
    const sl_node *node;
    const void *options;

    /* in[i] starts at the first step's first frame and holds (steps - 1) * advance + look frames.
     * For a reduction it holds the batch's new frames, and `out` the groups that they finish. */
    sl_frames in[SL_MAX_INPUTS];
    sl_frames out[SL_MAX_OUTPUTS]; /* 256-byte aligned, with room for the largest batch */
    int64_t steps;                 /* for a reduction, the frames in `in` */

    int64_t first;   /* steps that came before, with those that a live source dropped; 0 unless the
                        op is SL_OP_POSITION or a sink's */
    int64_t pending; /* frames that earlier batches gave the open group of a reduction; with
                        SL_ALL, 0 unless the op is SL_OP_STATE */
    bool starts;     /* the first step is the first of the stream */
    bool last;       /* no frames follow: a reduction's open group is finished, however short */
    bool resumes;    /* SL_OP_REPEATS: this is not its first call for the batch */
    bool warms_up;   /* the clock has not started, and nothing will use the outputs */

    /* NULL, unless the batch holds several whole streams and the stage `takes_cuts`. Then the step
     * or group that makes frame k runs from cuts[k] to cuts[k + 1] in in[0]. */
    const int64_t *cuts;
    int64_t file; /* a sink's: which of `streams` the frames are from */

    const void *table; /* a copy of node->table */
    void *scratch;     /* this batch's, shared by the node's ops; 256-byte aligned, not cleared */
    void *pool;        /* like `scratch`, but it may be larger in a later batch */
    size_t pool_bytes;
    void *state;  /* SL_OP_STATE only; zero at the start of the stream */
    void *handle; /* what `prepare` made for this slot */
    sl_outcome *outcome;

    void *stream;                            /* a cudaStream_t, on the GPU */
    const sl_limits *limits;                 /* on the GPU */
    const struct sl_launch_watcher *watcher; /* the engine's; see launch.h */
} sl_work;

enum {
    SL_OP_STATE = 1 << 0,    /* touches `state`, so it runs in batch order */
    SL_OP_POSITION = 1 << 1, /* needs `first`, so it is never replayed */
    SL_OP_CHECKS = 1 << 2,   /* may find bad data, and report it with sl_fault */
    /* Makes a list on port 0: writes its offsets, outcome->records, and the records if they fit. */
    SL_OP_COUNTS = 1 << 3,
    /* Follows SL_OP_COUNTS, and runs only if the records did not fit, with room for all of them. */
    SL_OP_FILLS = 1 << 4,
    /* With SL_OP_POSITION and SL_OP_CHECKS: is called again for as long as it leaves
     * outcome->records above 0. Another op of the node must follow it, and waits for that. */
    SL_OP_REPEATS = 1 << 5,
};

/* A node's ops run in order within a batch. Each may read all inputs and write all outputs. */
typedef struct {
    const char *name; /* "part", "merge", "count"; "" for a node's only op; NULL ends the list */
    unsigned flags;
    void (*cpu)(const sl_work *work); /* single-threaded */
    sl_status (*cuda)(const sl_work *work, sl_error *err);
} sl_op;

/* ---- Nodes ----------------------------------------------------------------------------------- */

#define SL_ALL INT64_C(-1)
#define SL_FOREVER INT64_C(-1)

/*
 * How a node walks its inputs. One step looks at `look` frames, makes `make` and moves on by
 * `advance`; `lead` (below `look`) frames of zeros precede the stream; an incomplete last step is
 * left out. A reduction also sets `group`, to a number of steps or SL_ALL: it is shown each step
 * once, and makes one frame a group.
 *
 * With `cuts_bytes`, the one input is taken as bytes, whatever its frames: `look`, which equals
 * `advance`, and in[0].frames count those. A short last step counts too; an empty stream is one.
 * The list of a short step holds as many fewer than `most_records` as the step lacks bytes.
 *
 * With `pads`, zeros follow the stream too, and n frames make ceil(n * make / advance) in all. The
 * zeros are not in memory: in the last batch in[0].frames and out[0].frames may fall short of the
 * steps. `look` - `lead` is at least `advance`; if it is more, the last batch has a step.
 */
typedef struct {
    int64_t look, advance, make, lead;
    int64_t group;
    bool cuts_bytes, pads;
} sl_step;

typedef enum { SL_PRELOAD_NO, SL_PRELOAD_HOST, SL_PRELOAD_DEVICE } sl_preload;

typedef enum { SL_OVERRUN_BLOCK, SL_OVERRUN_DROP } sl_overrun;

/* What `shape` says of a source. The engine does the repeating, preloading, pacing and dropping. */
typedef struct {
    int64_t frames; /* exact if `seekable`; otherwise a guess for the progress line, or 0 */
    bool seekable;  /* `read` takes any position, from several threads at once */
    bool live;      /* frames arrive at their own pace and only once, as from a pipe */
    int64_t repeat; /* 1, more, or SL_FOREVER */
    sl_preload preload;
    bool paced;         /* its frames are given out at out[0].rate, which makes it as if live */
    sl_overrun overrun; /* of a live or paced source, when the run falls behind */
    bool cannot_wait;   /* live, and what is not read at once may be lost, as from UDP */
} sl_source;

/* Files that are each a stream of their own, in which carries, state and positions start again.
 * A source fills this in, in `shape`; its own `frames` are then those of all files together. */
typedef struct {
    const sl_node *source;
    int64_t files;
    char *const *paths;
    const int64_t *frames; /* of each, if the source is seekable */
} sl_streams;

/* One use of a stage. */
struct sl_node {
    const char *name;
    const struct sl_stage *stage;
    void *options; /* options_bytes, zeroed and then parsed; the stage may keep its own data here */
    int inputs;
    const sl_edge *in[SL_MAX_INPUTS];
    sl_streams *streams; /* the graph's; NULL unless one of its sinks `splits` */

    /* For `shape` to change. Each starts as the comment says. */
    int outputs;                 /* all the stage's ports */
    sl_edge out[SL_MAX_OUTPUTS]; /* copies of in[0]; the engine scales `rate` by the step */
    sl_step step;                /* one frame in, one frame out */
    const sl_op *ops;            /* the stage's */
    size_t state_bytes;          /* 0 */
    void *table;                 /* NULL; constants for the ops, from malloc; the engine frees it */
    size_t table_bytes;
    sl_source source; /* read once */
    struct {
        double seconds; /* 0: the time for a batch follows from the bytes that it moves */
        int64_t blocks; /* 0: enough to fill the device */
        struct {
            int kernels;
            double seconds;
            size_t frame_bytes;
        } turn; /* a loop's, for each of outcome->turns */
    } cost;     /* for `sim` */

    /* The engine's. */
    const sl_place *place;
    const struct sl_client *client;
    sl_code *code; /* from sl_code_create */
    bool halted;
};

/* A request to a source. `out` has room for `wanted` frames; a port that nothing uses is NULL. */
typedef struct {
    int64_t first; /* unless seekable, either where the last read ended, or 0 to start again */
    int64_t wanted;
    void *out[SL_MAX_OUTPUTS];
    double latency_seconds; /* a live source returns this long after it has its first frame */
    int64_t file;           /* of `streams`, if the source filled that in; `first` is within it */

    int64_t got; /* the answer, valid on failure too; short only if `ended`, live or stopping */
    bool ended;
    int64_t lost;             /* frames of a live source that are missing just before these */
    int64_t partial_messages; /* that ended in a part of a frame, which was left out */
} sl_read;

/* Is the run ending early? A source that waits for input asks at least ten times a second. */
bool sl_stopping(const sl_node *node);

typedef enum { SL_FILE_READ, SL_FILE_WRITTEN } sl_file_use;

/* In `shape`: names a file that the node uses, so that a clash is refused before any is opened for
 * writing. "-" is standard input or output. */
sl_status sl_claim_file(sl_node *node, const char *path, sl_file_use use, sl_error *err);

/* What `prepare` is told. */
typedef struct {
    int64_t most_steps; /* in any batch */
    bool on_gpu;        /* then that GPU is the calling thread's current device */
    void *scratch;      /* this slot's */
    size_t scratch_bytes;
} sl_setup;

/* ---- Stages ---------------------------------------------------------------------------------- */

typedef struct {
    const char *name; /* NULL ends the list */
    const char *help;
    bool optional; /* of an input */
} sl_port;

typedef enum { SL_TRANSFORM, SL_SOURCE, SL_SINK, SL_LOOP /* see body.h */ } sl_role;

typedef struct sl_stage {
    const char *name;
    const char *help;    /* a first sentence that stands alone, then any details */
    const char *equals;  /* the NumPy, SciPy or OpenCV call that gives the same result, or NULL */
    const char *example; /* a whole config; the tests run it */
    sl_role role;
    const sl_port *inputs;  /* NULL: one, or none for a source */
    const sl_port *outputs; /* NULL: one, or none for a sink. A node's bare name means the first */
    bool takes_lists;       /* otherwise the engine refuses one as input */
    bool runs_code;         /* that the config supplies, so --no-code refuses it */
    bool takes_cuts;        /* heeds sl_work's `cuts`, so that small files can share a batch */
    const sl_option *options;
    size_t options_bytes;

    /* Refuses what does not fit, and fills in the node. Needs no GPU, and touches no output file.
     */
    sl_status (*shape)(sl_node *node, sl_error *err);
    /* Optional. Frees what the node keeps in `options`; also called after `shape` failed. */
    void (*destroy)(sl_node *node);

    /* A transform has ops. So has a seekable source that can compute its frames where they are
     * needed: `first` is then its position, and `read` serves only for preloading. */
    const sl_op *ops;
    const struct sl_fusion *fusion;    /* optional: see fusion.h. With it, `ops` may be NULL */
    const char *const *faults;         /* what each number given to sl_fault means */
    const char *doubts[SL_MAX_DOUBTS]; /* and to sl_doubt, to follow "frame 7 and 2 more" */
    /* Optional. Once the node is placed: compiles its code (see code.h), and may change `ops`. */
    sl_status (*compile)(sl_node *node, bool on_gpu, sl_error *err);
    /* Optional. The scratch for batches of up to `most_steps`; SIZE_MAX if that overflows. */
    size_t (*scratch_bytes)(const sl_node *node, int64_t most_steps, bool on_gpu);
    /* Optional, for a node that makes a list. The first size of its pool. */
    size_t (*pool_bytes)(const sl_node *node, int64_t most_steps);
    /* Optional. Makes and frees what one slot needs besides memory, such as an FFT plan. */
    sl_status (*prepare)(const sl_node *node, const sl_setup *setup, void **handle, sl_error *err);
    void (*release)(void *handle);

    /* A source, on a reader thread. It may have an `open` too, for what `check` must not do. */
    sl_status (*read)(const sl_node *node, sl_read *request, sl_error *err);

    /*
     * A sink, on a thread of its own, in batch order; with no `write`, its input is never fetched.
     * `open` proves that the output can be written, but leaves an existing file as it is: if
     * the run then does not start, only `destroy` follows. Otherwise `close` does, after a failure
     * too. One call has the frames of one stream, and each of many gets a call, even with none.
     */
    bool (*splits)(const sl_node *node); /* optional, before `shape`: wants an output a file */
    sl_status (*open)(const sl_node *node, sl_error *err);
    sl_status (*write)(const sl_work *work, sl_error *err);
    sl_status (*close)(const sl_node *node, sl_error *err);

    /* Optional, for a reduction over SL_ALL, so that several devices can each take some of its
     * steps: adds `other`, the state of another device, to `state`. Both are on the host. The ops
     * must then take a state of zeros for that of no steps, whatever `pending` says. */
    void (*combine)(const sl_node *node, void *state, const void *other);
} sl_stage;

/* ---- Sizes ----------------------------------------------------------------------------------- */

/* These saturate at SIZE_MAX, which no allocation survives. */
static inline size_t sl_size_add(size_t a, size_t b)
{
    size_t sum;
    return __builtin_add_overflow(a, b, &sum) ? SIZE_MAX : sum;
}

static inline size_t sl_size_multiply(size_t a, size_t b)
{
    size_t product;
    return __builtin_mul_overflow(a, b, &product) ? SIZE_MAX : product;
}

#ifdef __cplusplus
}
#endif
#endif

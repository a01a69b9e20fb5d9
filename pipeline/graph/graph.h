/* A config's sections as a typed DAG: ports joined, and every type, shape and rate settled. */
#ifndef SL_GRAPH_GRAPH_H
#define SL_GRAPH_GRAPH_H

#include "config/config.h"

/* One output port: an edge. */
typedef struct {
    int node, port;
} sl_link;

typedef struct {
    char *path;
    sl_file_use use;
} sl_claim;

/* Stands in for the stage of a `read` or `write` node whose frames are the calling program's. */
typedef struct {
    sl_stage stage; /* first, so that a node's pointer leads back here */
    const char *node;
    bool on_device;    /* the stage is handed the device's memory */
    const void *array; /* on the device: all of a source's frames, which a preload uses in place */
} sl_attachment;

/* A node, with what the engine knows of it. */
typedef struct sl_vertex {
    sl_node node; /* first, so that a stage's pointer leads back here */
    const sl_section *section;
    const sl_attachment *attachment; /* or NULL */
    sl_link from[SL_MAX_INPUTS];
    bool used[SL_MAX_OUTPUTS]; /* some node reads this port */
    bool on_cpu;
    const char *stream; /* NULL unless named */

    /* It makes `makes` frames for every `per` source frames, in lowest terms; 0 for 1 once a
     * reduction over all lies upstream. `per` saturates at INT64_MAX. */
    int64_t makes, per;

    sl_claim *claims;
    int claim_count;

    /* A node that stands for a fused run owns the nodes of that run. */
    struct sl_vertex *members, *next_member;
    sl_description why_unfused; /* with its reader; empty if its stage never fuses */

    struct sl_graph *body; /* a loop's, which it owns: see body.h */
    bool confined;         /* a loop on a device that has only some of its multiprocessors */

    bool endless, repeats;  /* every source upstream never ends; or repeats forever */
    bool shaped;            /* `shape` was called, so `destroy` must be */
    struct sl_files *files; /* the graph's */
} sl_vertex;

typedef struct sl_graph {
    sl_vertex **vertices; /* sources first; each after those that it reads; else as typed */
    int count;
    const sl_client *client;
    struct sl_files *files; /* all that are claimed, and the config */
    sl_streams *streams;    /* NULL unless a sink `splits` */
} sl_graph;

typedef struct {
    const sl_stage *const *stages;           /* ends with NULL */
    const sl_attachment *const *attachments; /* likewise; may be NULL */
    const sl_client *client;                 /* may be NULL; outlives the graph */
    bool without_code;                       /* refuses stages that run code from the config */
    bool without_sinks;   /* leaves them out, once their options and inputs are checked */
    char *const *plugins; /* their files, which no output may replace; NULL, or ends with NULL */
    const char *model;    /* nor that of --model; may be NULL */
} sl_graph_params;

/* The graph points into `config`, which must outlive it. Opens the inputs, but no output. */
sl_status sl_graph_create(const sl_config *config, const sl_graph_params *params, sl_graph **graph,
                          sl_error *err);
/* For a config that cannot be loaded: a graph with no nodes, which guards the config and the files
 * that its paths name. Whatever the status, it is to be destroyed. */
sl_status sl_graph_create_remains(const sl_config *config, sl_graph **graph, sl_error *err);
void sl_graph_destroy(sl_graph *graph);

/* Appends a node that reads `from`, with the options of `section`, and settles its shape.
 * `section` must outlive the graph. After a failure the graph is fit only to be destroyed. */
sl_status sl_graph_add(sl_graph *graph, const sl_stage *stage, const sl_section *section,
                       const sl_link *from, int inputs, sl_error *err);

/* Likewise a second node that does what node `original` does, from the same inputs. */
sl_status sl_graph_add_twin(sl_graph *graph, int original, sl_error *err);

/* Refuses `path`, which `flag` will write, if a node reads or writes the same file. */
sl_status sl_graph_check_output(const sl_graph *graph, const char *flag, const char *path,
                                sl_error *err);

/* Refuses a file of `graph` that `other`, which is to run beside it, cannot share. */
sl_status sl_graph_check_apart(const sl_graph *graph, const sl_graph *other, const char *other_name,
                               sl_error *err);

static inline const sl_edge *sl_graph_edge(const sl_graph *graph, sl_link link)
{
    return &graph->vertices[link.node]->node.out[link.port];
}

/* A loop's outcome is followed by one for each node of its body, at that node's number. */
static inline int sl_vertex_outcomes(const sl_vertex *vertex)
{
    return vertex->body ? vertex->body->count : 1;
}

/* Is it, or any node of its body, code that the config supplies? */
bool sl_vertex_runs_code(const sl_vertex *vertex);

/* Those of all its ops together. */
static inline unsigned sl_node_op_flags(const sl_node *node)
{
    unsigned flags = 0;
    for (const sl_op *op = node->ops; op && op->name; op++)
        flags |= op->flags;
    return flags;
}

bool sl_graph_names_streams(const sl_graph *graph); /* some node has `stream = NAME` */
bool sl_graph_is_live(const sl_graph *graph);       /* some source is */

/* How many streams the graph is run over. */
static inline int64_t sl_graph_files(const sl_graph *graph)
{
    return graph->streams && graph->streams->source ? graph->streams->files : 1;
}

/* How many of what its step counts a node finds in each frame of its input. */
static inline int64_t sl_units_per_frame(const sl_node *node)
{
    return node->step.cuts_bytes ? (int64_t)sl_edge_bytes(node->in[0]) : 1;
}

/* Of the frames or records that an op of `node` is given. */
static inline size_t sl_input_bytes(const sl_node *node, int input, const sl_frames *in)
{
    const sl_edge *edge = node->in[input];
    return (size_t)(edge->fields > 0 ? in->records : in->frames) *
           (sl_edge_bytes(edge) / (size_t)sl_units_per_frame(node));
}

/* "fft" for a node's first port, "read.chroma" for another. */
sl_description sl_graph_edge_name(const sl_graph *graph, sl_link link);

static inline bool sl_source_is_endless(const sl_source *source)
{
    return source->repeat == SL_FOREVER || source->frames == INT64_MAX;
}

/* Do its frames come in their own time, so that a batch may be short? */
static inline bool sl_source_is_live(const sl_node *node)
{
    const sl_source *source = &node->source;
    return node->stage->role == SL_SOURCE &&
           (source->paced || (source->live && source->preload == SL_PRELOAD_NO));
}

/* Such sources are live, but all get their frames at once, and as many as they ask for. */
static inline bool sl_vertex_is_pushed(const sl_vertex *vertex)
{
    return vertex->attachment && vertex->node.source.live;
}

static inline bool sl_vertex_is_attached_on_device(const sl_vertex *vertex)
{
    return vertex->attachment && vertex->attachment->on_device;
}

#endif

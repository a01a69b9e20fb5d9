/* The files that a graph uses, known by what they are and not by how they were spelt. This file's
 * source also has sl_claim_file and sl_graph_check_output. */
#ifndef SL_GRAPH_FILES_H
#define SL_GRAPH_FILES_H

#include "graph/graph.h"

typedef struct sl_files sl_files;

/* Starts with the config, so that no output replaces it. `config_path` must outlive the result. */
sl_status sl_files_create(const char *config_path, sl_files **files, sl_error *err);
void sl_files_destroy(sl_files *files);

#endif

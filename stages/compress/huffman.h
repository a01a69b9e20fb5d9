/*
 * The shortest code with no symbol above 15 bits, by package-merge (Larmore and Hirschberg). The
 * symbols that occur are the leaves, sorted by count and then by symbol. The first of 15 levels
 * holds the leaves; each later one merges them with the packages, which are the sums of the pairs
 * of the level before. A leaf goes before a package of its weight. The first 2 (leaves - 1) items
 * of the last level are taken, and a package that is taken takes its pair. A symbol's length is how
 * many times its leaf was taken. huffman.cuh does the same, tie for tie.
 */
#ifndef SL_STAGES_HUFFMAN_H
#define SL_STAGES_HUFFMAN_H

#include "compress/member.h"

/* The counts add up to less than 2^28. */
void sl_huffman_code(const int64_t counts[GZIP_SYMBOLS], gzip_code codes[GZIP_SYMBOLS]);

#endif

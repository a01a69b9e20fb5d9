#include "compress/huffman.h"

#include <stdlib.h>

enum { LEVELS = GZIP_LONGEST_CODE, MOST_ITEMS = 2 * GZIP_SYMBOLS, SYMBOL_BITS = 9 };

typedef struct {
    int count;
    uint32_t weights[GZIP_SYMBOLS + 1]; /* the last outweighs any package */
    int symbols[GZIP_SYMBOLS];
} leaves;

typedef struct {
    int count;
    uint32_t weights[MOST_ITEMS];
    uint16_t leaves_before[MOST_ITEMS + 1];
} level;

static int compare_keys(const void *left, const void *right)
{
    const int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

static void sort_leaves(const int64_t counts[GZIP_SYMBOLS], leaves *sorted)
{
    int64_t keys[GZIP_SYMBOLS];
    int count = 0;
    for (int symbol = 0; symbol < GZIP_SYMBOLS; symbol++) {
        if (counts[symbol] > 0)
            keys[count++] = counts[symbol] << SYMBOL_BITS | symbol;
    }
    qsort(keys, (size_t)count, sizeof *keys, compare_keys);
    for (int leaf = 0; leaf < count; leaf++) {
        sorted->weights[leaf] = (uint32_t)(keys[leaf] >> SYMBOL_BITS);
        sorted->symbols[leaf] = (int)(keys[leaf] & ((1 << SYMBOL_BITS) - 1));
    }
    sorted->weights[count] = UINT32_MAX;
    sorted->count = count;
}

static void merge(const leaves *sorted, const level *before, level *next)
{
    const int paired = before ? before->count / 2 * 2 : 0;
    next->count = sorted->count + paired / 2;
    for (int item = 0, leaf = 0, pair = 0; item < next->count; item++) {
        const uint32_t package =
            pair < paired ? before->weights[pair] + before->weights[pair + 1] : UINT32_MAX;
        const bool is_leaf = sorted->weights[leaf] <= package;
        next->leaves_before[item] = (uint16_t)leaf;
        next->weights[item] = is_leaf ? sorted->weights[leaf] : package;
        leaf += is_leaf;
        pair += is_leaf ? 0 : 2;
    }
    next->leaves_before[next->count] = (uint16_t)sorted->count;
}

static void find_lengths(const leaves *sorted, uint32_t lengths[GZIP_SYMBOLS])
{
    level levels[LEVELS] = {0};
    for (int l = 0; l < LEVELS; l++)
        merge(sorted, l > 0 ? &levels[l - 1] : NULL, &levels[l]);
    for (int l = LEVELS - 1, taken = 2 * (sorted->count - 1); l >= 0 && taken > 0; l--) {
        const int taken_leaves = levels[l].leaves_before[taken];
        for (int leaf = 0; leaf < taken_leaves; leaf++)
            lengths[sorted->symbols[leaf]]++;
        taken = 2 * (taken - taken_leaves);
    }
}

void sl_huffman_code(const int64_t counts[GZIP_SYMBOLS], gzip_code codes[GZIP_SYMBOLS])
{
    leaves sorted = {0};
    uint32_t lengths[GZIP_SYMBOLS] = {0};
    sort_leaves(counts, &sorted);
    find_lengths(&sorted, lengths);

    /* Codes are numbered by length, and then by symbol. */
    uint32_t of_length[GZIP_LONGEST_CODE + 1] = {0}, next[GZIP_LONGEST_CODE + 1] = {0};
    for (int symbol = 0; symbol < GZIP_SYMBOLS; symbol++)
        of_length[lengths[symbol]]++;
    for (int length = 2; length <= GZIP_LONGEST_CODE; length++)
        next[length] = (next[length - 1] + of_length[length - 1]) << 1;
    for (int symbol = 0; symbol < GZIP_SYMBOLS; symbol++)
        codes[symbol] =
            lengths[symbol] ? gzip_code_of(next[lengths[symbol]]++, lengths[symbol]) : 0;
}

/* Unpacks gzip of any number of members through zlib, as its bytes arrive. */
#ifndef SL_IO_INFLATER_H
#define SL_IO_INFLATER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { SL_INFLATER_BYTES = 1 << 16 };

typedef struct sl_inflater sl_inflater;

sl_inflater *sl_inflater_create(void); /* NULL if memory ran out */
void sl_inflater_destroy(sl_inflater *inflater);

/* Returns how many bytes it gave; 0 if it must be fed, or has met damage. */
size_t sl_inflater_take(sl_inflater *inflater, uint8_t *to, size_t room);

/* To feed it, put up to SL_INFLATER_BYTES in its buffer and say how many; 0 means the end. */
uint8_t *sl_inflater_buffer(sl_inflater *inflater);
void sl_inflater_feed(sl_inflater *inflater, size_t bytes);
int64_t sl_inflater_fed(const sl_inflater *inflater); /* so far */

const char *sl_inflater_damage(const sl_inflater *inflater); /* NULL if there is none so far */

#endif

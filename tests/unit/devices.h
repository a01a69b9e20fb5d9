#ifndef SL_TESTS_DEVICES_H
#define SL_TESTS_DEVICES_H

#include <stdbool.h>

/* The devices to test: those in SLIPSTREAM_DEVICES, or else cpu and sim. Ends with NULL. It asks
 * CUDA nothing, since a process that has cannot fork a test. */
const char *const *test_devices(void);

/* SLIPSTREAM_QUICK asks for a sample of the cases, for slow tools such as compute-sanitizer. */
bool test_is_quick(void);

#endif

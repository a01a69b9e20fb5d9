#include "devices.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *const *test_devices(void)
{
    static char names[64];
    static const char *devices[8];
    if (!devices[0]) {
        const char *given = getenv("SLIPSTREAM_DEVICES");
        snprintf(names, sizeof names, "%s", given ? given : "cpu,sim");
        char *rest = names;
        for (int d = 0; d < 7 && rest; d++)
            devices[d] = strsep(&rest, ",");
    }
    return devices;
}

bool test_is_quick(void)
{
    return getenv("SLIPSTREAM_QUICK") != NULL;
}

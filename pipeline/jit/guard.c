/* Turns a crash of a user's code on the CPU into a failure of its node. */
#include "jit/code.h"

#include <setjmp.h>
#include <signal.h>

enum { ARITHMETIC, MEMORY }; /* as in SL_CODE_CRASHES */

static _Thread_local sigjmp_buf *volatile way_out;

int sl_code_guard(void (*body)(void *), void *argument)
{
    sigjmp_buf here;
    int crash = SL_NO_CRASH;
    switch (sigsetjmp(here, 0)) {
    case 0:
        way_out = &here;
        body(argument);
        break;
    case SIGFPE:
        crash = ARITHMETIC;
        break;
    default:
        crash = MEMORY;
    }
    way_out = NULL;
    return crash;
}

void sl_code_escape(int signal_number)
{
    if (way_out)
        siglongjmp(*way_out, signal_number);
}

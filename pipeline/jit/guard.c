/* Turns a crash of a user's code on the CPU into a failure of its node. */
#include "jit/code.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>

enum { ARITHMETIC, MEMORY, UNDEFINED }; /* as in SL_CODE_CRASHES */

static _Thread_local sigjmp_buf *volatile way_out;

/* The handler needs a stack of its own, since the crash may be that the thread's is full. */
enum { SPARE_STACK_BYTES = 64 << 10 };
static pthread_key_t spare_stack;

static void free_spare_stack(void *stack)
{
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    free(stack);
}

static void create_key(void)
{
    pthread_key_create(&spare_stack, free_spare_stack);
}

static void provide_spare_stack(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static _Thread_local bool provided;
    if (provided)
        return;
    provided = true;
    stack_t stack;
    if (sigaltstack(NULL, &stack) != 0 || !(stack.ss_flags & SS_DISABLE))
        return;
    pthread_once(&once, create_key);
    stack = (stack_t){.ss_sp = malloc(SPARE_STACK_BYTES), .ss_size = SPARE_STACK_BYTES};
    if (stack.ss_sp && pthread_setspecific(spare_stack, stack.ss_sp) == 0)
        sigaltstack(&stack, NULL);
    else
        free(stack.ss_sp);
}

int sl_code_guard(void (*body)(void *), void *argument)
{
    provide_spare_stack();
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
    case SIGILL: /* a compiler plants these where it foresees a crash */
    case SIGTRAP:
        crash = UNDEFINED;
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

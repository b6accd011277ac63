/* Calls about host threads. */
#include "sim/api/threads.h"

#include <inttypes.h>

#define MAX_THREADS 1024

static orr_status find(orr_sim *sim, orr_thread handle, OrrHostThread **out_thread,
                       OrrProblem *problem)
{
    if (handle.owner && handle.owner != sim->machine.buffers.owner)
        return ORR_REFUSE(problem, ORR_FOREIGN,
                          "thread %" PRIu64 " belongs to another simulator; use it only there",
                          handle.id);
    if (handle.id >= sim->machine.threads->len)
        return ORR_REFUSE(problem, ORR_FREED,
                          "thread %" PRIu64 " does not exist; make one with orr_thread_add()",
                          handle.id);
    *out_thread = sim->machine.threads->pdata[handle.id];
    return ORR_OK;
}

static void leave_at_exit(void *data)
{
    OrrHostThread *thread = data;
    orr_sim *sim = orr_sim_of(thread->machine);
    pthread_setspecific(sim->entered, thread);
    orr_thread_leave(sim);
}

static orr_status add(orr_sim *sim, const char *name, orr_thread *out_thread)
{
    OrrMachine *machine = &sim->machine;
    ORR_TRY(orr_require(out_thread, "`out_thread`", sim->problem));
    if (machine->threads->len == MAX_THREADS)
        return ORR_REFUSE(sim->problem, ORR_LIMIT,
                          "a simulator has at most %d threads; enter one that has left",
                          MAX_THREADS);
    if (machine->threads->len == 1 && pthread_key_create(&sim->entered, leave_at_exit) != 0)
        return ORR_REFUSE(sim->problem, ORR_LIMIT,
                          "too many simulators have threads at once; destroy some");
    *out_thread = (orr_thread){machine->threads->len, machine->buffers.owner};
    OrrHostThread *thread = orr_host_thread_add(machine, name);
    thread->added_by = orr_journal_call(&machine->journal);
    thread->absent_since_ns = 0;
    return ORR_OK;
}

orr_status orr_thread_add(orr_sim *sim, const char *name, orr_thread *out_thread)
{
    return ORR_CALL(sim, ORR_CALL_OTHER, add(sim, name, out_thread));
}

/* This comes before the caller has a turn, so it touches nothing of the running thread's. */
static orr_status take_on(orr_sim *sim, orr_thread handle, OrrProblem *problem)
{
    OrrHostThread *thread = NULL;
    ORR_TRY(find(sim, handle, &thread, problem));
    if (!handle.id)
        return ORR_REFUSE(problem, ORR_INVALID,
                          "the main thread needs no entering; give one from orr_thread_add()");
    if (thread->entered || pthread_getspecific(sim->entered))
        return ORR_REFUSE(problem, ORR_BUSY, "%s; leave first",
                          thread->entered ? "that thread has been entered"
                                          : "the caller has entered another thread");
    thread->entered = true;
    pthread_setspecific(sim->entered, thread);
    return ORR_OK;
}

orr_status orr_thread_enter(orr_sim *sim, orr_thread thread)
{
    /* A call from a callback, or after the shutdown, is left for ORR_CALL to refuse. */
    bool locked = sim && orr_sim_lock(sim);
    orr_status status =
        locked && !sim->shut_down ? take_on(sim, thread, orr_sim_last_error(sim)) : ORR_OK;
    orr_sim_unlock(sim, locked);
    return status != ORR_OK ? status : ORR_CALL(sim, ORR_CALL_UNLOGGED, ORR_OK);
}

orr_status orr_thread_leave(orr_sim *sim)
{
    if (!orr_sim_enter(sim, __func__, ORR_CALL_OTHER))
        return orr_last_error(sim)->kind;
    OrrMachine *machine = &sim->machine;
    orr_journal_end_call(&machine->journal, true);
    if (machine->threads->len > 1) {
        machine->running->entered = false;
        pthread_setspecific(sim->entered, NULL);
        orr_sim_step_aside(sim, orr_host_leave);
    }
    orr_sim_unlock(sim, true);
    return ORR_OK;
}

static orr_status join(orr_sim *sim, orr_thread handle)
{
    OrrHostThread *thread = NULL;
    ORR_TRY(find(sim, handle, &thread, sim->problem));
    if (thread == sim->machine.running)
        return ORR_REFUSE(sim->problem, ORR_INVALID, "a thread cannot join itself; give another");
    orr_journal_call(&sim->machine.journal);
    if (!orr_host_join(&sim->machine, thread))
        return ORR_REFUSE(
            sim->problem, ORR_INDETERMINATE, "the wait can never end: %s",
            thread->paused ? "that thread is held. Release it first"
                           : "that thread is joining one that cannot leave. Drop one of the joins");
    return ORR_OK;
}

orr_status orr_thread_join(orr_sim *sim, orr_thread thread)
{
    return ORR_CALL(sim, ORR_CALL_IDLE, join(sim, thread));
}

orr_status orr_sim_join_all(orr_sim *sim)
{
    OrrMachine *machine = &sim->machine;
    if (machine->running != machine->threads->pdata[0])
        return ORR_REFUSE(sim->problem, ORR_CONTRACT,
                          "only the main thread can shut down; call orr_thread_leave() first");
    /* One that has left may enter again while another is being joined. */
    for (guint i = 1; i < machine->threads->len; i++) {
        OrrHostThread *thread = machine->threads->pdata[i];
        if (thread->away || thread->paused)
            continue;
        orr_journal_begin_call(&machine->journal, "orr_thread_join", ORR_CALL_IDLE);
        orr_host_join(machine, thread);
        orr_journal_end_call(&machine->journal, true);
        i = 0;
    }
    return ORR_OK;
}

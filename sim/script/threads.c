/* A thread touches the script only between entering and leaving, while it has its turn. */
#include "sim/script/threads.h"

/* Each is a thread of the system's, so they have to be few. */
#define MAX_THREADS 64

typedef struct {
    OrrScript script;
    orr_thread handle;
    GThread *thread;
    OrrThreadBody body;
    void *data;
    GDestroyNotify forget;
} Thread;

static const OrrNamespace thread_names = {"thread", sizeof(orr_thread)};

static void *run_thread(void *data)
{
    Thread *thread = data;
    orr_thread_enter(thread->script.sim, thread->handle);
    thread->body(&thread->script, thread->data);
    OrrScript *main_script = thread->script.main;
    if (!main_script->error)
        main_script->error = g_steal_pointer(&thread->script.error);
    g_clear_error(&thread->script.error);
    orr_thread_leave(thread->script.sim);
    return NULL;
}

orr_status orr_script_add_thread(OrrScript *script, const char *name, OrrThreadBody body,
                                 void *data, GDestroyNotify forget)
{
    orr_thread handle = {0};
    orr_status status =
        script->threads->len < MAX_THREADS
            ? orr_thread_add(script->sim, name, &handle)
            : orr_script_refuse(script, "a file has at most %d threads", MAX_THREADS);
    if (status != ORR_OK) {
        forget(data);
        return status;
    }
    *(orr_thread *)orr_script_define(script, &thread_names, name) = handle;
    Thread *thread = g_new(Thread, 1);
    *thread = (Thread){*script, handle, NULL, body, data, forget};
    thread->script.scratch = g_ptr_array_new_with_free_func(g_free);
    thread->script.threads = NULL;
    thread->script.thread_id = handle.id;
    thread->thread = g_thread_new("workload", run_thread, thread);
    g_ptr_array_add(script->threads, thread);
    return ORR_OK;
}

orr_status orr_script_join(OrrScript *script, const char *name)
{
    return orr_thread_join(script->sim,
                           *(orr_thread *)orr_script_find(script, &thread_names, name));
}

void orr_script_join_all(OrrScript *script)
{
    for (guint i = 0; i < script->threads->len; i++) {
        g_autofree Thread *thread = script->threads->pdata[i];
        orr_thread_join(script->sim, thread->handle);
        g_thread_join(thread->thread);
        g_ptr_array_unref(thread->script.scratch);
        thread->forget(thread->data);
    }
    g_ptr_array_set_size(script->threads, 0);
}

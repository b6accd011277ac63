/* A failure looks only at the windows opened since the one before, so each is looked at once. */
#include "sim/machine/windows.h"

#include <inttypes.h>

typedef struct {
    OrrTime start_ns;
    OrrProblem spoiled;
} Window;

static void free_window(void *window)
{
    orr_problem_clear(&((Window *)window)->spoiled);
    g_free(window);
}

void orr_windows_init(OrrWindows *windows)
{
    *windows = (OrrWindows){.open = g_hash_table_new_full(NULL, NULL, NULL, free_window)};
}

void orr_windows_clear(OrrWindows *windows)
{
    g_clear_pointer(&windows->open, g_hash_table_unref);
}

static Window *find(const OrrWindows *windows, uint64_t token)
{
    return token < windows->count ? g_hash_table_lookup(windows->open, GSIZE_TO_POINTER(token))
                                  : NULL;
}

uint64_t orr_windows_open(OrrWindows *windows, OrrTime now_ns)
{
    Window *window = g_new(Window, 1);
    *window = (Window){.start_ns = now_ns};
    g_hash_table_insert(windows->open, GSIZE_TO_POINTER(windows->count), window);
    return windows->count++;
}

orr_status orr_windows_close(OrrWindows *windows, uint64_t token, OrrTime now_ns, OrrTime *out_ns,
                             OrrProblem *problem)
{
    const Window *window = find(windows, token);
    if (!window)
        return ORR_REFUSE(problem, ORR_NOT_REGISTERED,
                          "window %" PRIu64 " is not open; close each token once", token);
    orr_status status = window->spoiled.error.kind;
    if (status == ORR_OK)
        *out_ns = now_ns - window->start_ns;
    else
        orr_problem_copy(problem, &window->spoiled.error);
    g_hash_table_remove(windows->open, GSIZE_TO_POINTER(token));
    return status;
}

void orr_windows_spoil(OrrWindows *windows, OrrFailure *cause)
{
    for (; windows->reviewed < windows->count; windows->reviewed++) {
        Window *window = find(windows, windows->reviewed);
        if (!window)
            continue;
        orr_problem_set(&window->spoiled, ORR_PROFILE, 0, 0,
                        "a launch in this window did not run, so measure again. The cause: %s",
                        cause->message);
        orr_problem_blame(&window->spoiled, &cause, 1);
    }
}

/* What the calls of CUDA and HIP mean for ordering. */
#include "model/workload/recording.h"

#include <string.h>

/* Globs over a name without its prefix. The first match wins. */
static const struct {
    const char *pattern;
    OrrCallKind kind;
} meanings[] = {
    {"GraphLaunch*", ORR_CALL_GRAPH_LAUNCH},
    {"Graph*", ORR_CALL_OTHER},
    {"*Launch*Kernel*", ORR_CALL_LAUNCH},
    {"Launch", ORR_CALL_LAUNCH},
    {"Memcpy*Async*", ORR_CALL_COPY_ASYNC},
    {"MemPrefetchAsync*", ORR_CALL_COPY_ASYNC},
    {"Memcpy*", ORR_CALL_COPY},
    {"Memset*", ORR_CALL_FILL},
    {"EventRecord*", ORR_CALL_EVENT_RECORD},
    {"StreamWaitEvent*", ORR_CALL_STREAM_WAIT},
    {"EventSynchronize*", ORR_CALL_EVENT_SYNC},
    {"StreamSynchronize*", ORR_CALL_STREAM_SYNC},
    {"DeviceSynchronize*", ORR_CALL_DEVICE_SYNC},
    {"CtxSynchronize*", ORR_CALL_DEVICE_SYNC},
    {"ThreadSynchronize*", ORR_CALL_DEVICE_SYNC},
    {"EventQuery*", ORR_CALL_QUERY},
    {"StreamQuery*", ORR_CALL_QUERY},
    {"*FreeAsync*", ORR_CALL_OTHER},
    {"*Free*", ORR_CALL_FREE},
    {"*Malloc*", ORR_CALL_ALLOC},
    {"*Alloc*", ORR_CALL_ALLOC},
};

OrrCallKind orr_call_kind_of(const char *name)
{
    static const char *const prefixes[] = {"cuda", "cu", "hip"};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) {
        if (!g_str_has_prefix(name, prefixes[i]))
            continue;
        for (size_t j = 0; j < G_N_ELEMENTS(meanings); j++)
            if (g_pattern_match_simple(meanings[j].pattern, name + strlen(prefixes[i])))
                return meanings[j].kind;
        break;
    }
    return ORR_CALL_OTHER;
}

bool orr_kernel_is_collective(const char *name)
{
    static const char *const marks[] = {
        "ncclKernel", "ncclDevKernel",    "ncclAllReduce",     "ncclAllGather",     "ncclBroadcast",
        "ncclReduce", "ncclSymDevKernel", "ncclSymkDevKernel", "rcclGenericKernel", "mscclKernel"};
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++)
        if (strstr(name, marks[i]))
            return true;
    return false;
}

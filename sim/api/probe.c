/* The explored side of an exploration: a simulator's view of the board. */
#include "sim/api/board.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

/* Added at random, so that the order of events varies even on a device where all is free. */
#define JITTER_NS 2000
#define STALL_NS 200000

struct OrrProbe {
    OrrBoard *board;
    char *path; /* opened for each hazard: a program may have more simulators than descriptors */
    uint64_t simulator;
    uint64_t draws;
};

static OrrBoard *map_board(const char *path)
{
    int file = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (file < 0)
        return NULL;
    struct stat status;
    OrrBoard *board = MAP_FAILED;
    if (fstat(file, &status) == 0 && status.st_size >= (off_t)sizeof *board)
        board = mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    if (board == MAP_FAILED)
        return NULL;
    if (board->magic == ORR_BOARD_MAGIC)
        return board;
    munmap(board, sizeof *board);
    return NULL;
}

bool orr_probe_spares(const char *database)
{
    OrrBoard *board = map_board(secure_getenv(ORR_BOARD_VARIABLE));
    if (!board)
        return false;
    bool crowded = board->crowded;
    munmap(board, sizeof *board);
    return crowded && g_file_test(database, G_FILE_TEST_IS_REGULAR);
}

OrrProbe *orr_probe_attach(void)
{
    const char *path = secure_getenv(ORR_BOARD_VARIABLE);
    OrrBoard *board = map_board(path);
    if (!board)
        return NULL;
    OrrProbe *probe = g_new(OrrProbe, 1);
    *probe = (OrrProbe){.board = board, .path = g_strdup(path), .simulator = board->created++};
    return probe;
}

void orr_probe_detach(OrrProbe *probe)
{
    probe->board->shut_down++;
    munmap(probe->board, sizeof *probe->board);
    g_free(probe->path);
    g_free(probe);
}

bool orr_probe_fails(OrrProbe *probe, OrrProbePoint point)
{
    if (probe->simulator >= ORR_BOARD_SIMULATORS)
        return false;
    const OrrTrial *trial = &probe->board->trial;
    uint64_t call = ++probe->board->calls[probe->simulator][point];
    if (!trial->call || trial->simulator != probe->simulator || trial->point != point ||
        call < trial->call || (call > trial->call && !trial->lasting))
        return false;
    probe->board->failed_calls++;
    return true;
}

static uint64_t draw(OrrProbe *probe, uint64_t bound)
{
    uint64_t stream = orr_hash_mix(orr_hash_mix(0, probe->board->trial.seed), probe->simulator);
    return (orr_hash_mix(orr_hash_mix(stream, probe->draws++), stream) >> 16) % bound;
}

/* From a quarter to four times as long, and a little more; one in sixteen stalls. */
OrrTime orr_probe_duration(OrrProbe *probe, OrrTime ns)
{
    if (!probe->board->trial.seed)
        return ns;
    double factor = 1 + (double)draw(probe, 3001) / 1000;
    double scaled_ns = draw(probe, 2) ? (double)ns * factor : (double)ns / factor;
    uint64_t extra_ns = draw(probe, draw(probe, 16) ? JITTER_NS : STALL_NS);
    return (OrrTime)MIN(scaled_ns, (double)(ORR_MAX_TIME >> 1)) + (OrrTime)extra_ns;
}

void orr_probe_hazard(OrrProbe *probe, const char *kind, const char *message)
{
    int file = open(probe->path, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (file < 0)
        return;
    /* One write, so that those of several processes do not mix. */
    const struct iovec parts[] = {{(char *)kind, strlen(kind) + 1},
                                  {(char *)message, strlen(message) + 1}};
    (void)!writev(file, parts, G_N_ELEMENTS(parts));
    close(file);
}

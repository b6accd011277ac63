/* What the program's commands share. Each is one file that defines an OrrCliCommand. */
#pragma once

#include "sim/scenario/experiment.h"
#include "traces/table/printer.h"

#include <stdio.h>

typedef enum {
    ORR_EXIT_DONE,
    ORR_EXIT_CHECK_FAILED,
    ORR_EXIT_BAD_INPUT,
} OrrExit;

typedef struct OrrCliCommand OrrCliCommand;
struct OrrCliCommand {
    const char *name;
    const char *arguments; /* "RUN.db -o FILE.html" */
    const char *summary;   /* one line */
    const char *examples;  /* indented lines, for the end of its --help */
    /* argv[0] is the command's name. False with `error` set ends the program with that message
     * and status 2, or 1 for ORR_ERROR_CHECK; false without it is a quiet status 1. */
    bool (*run)(const OrrCliCommand *command, int argc, char **argv, GError **error);
};

extern const OrrCliCommand orr_cli_demo, orr_cli_replay, orr_cli_query, orr_cli_advise,
    orr_cli_compare, orr_cli_report, orr_cli_export, orr_cli_explore;

/* Parses flags from a NULL-terminated list of entry tables, answering --help and suggesting the
 * nearest flag for a mistyped one. Returns the other arguments, of which there must be from
 * `least` to `most`; the caller frees them with g_strfreev(). Flags that take text use
 * G_OPTION_ARG_FILENAME, which passes bytes through whatever the locale. Whatever follows
 * "--" is an argument. */
char **orr_cli_parse(const OrrCliCommand *command, int argc, char **argv,
                     const GOptionEntry *const *tables, guint least, guint most, GError **error);

/* Puts warnings on stderr, and a progress bar too if that is a terminal. */
OrrListener orr_cli_listener(void);

/* The first `most` bytes of a file; "-" is stdin. */
GString *orr_cli_read_file(const char *path, size_t most, GError **error);

/* One line on stderr, made printable. */
void orr_cli_warn(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* For a table that fits stdout: its terminal's width, or $COLUMNS, or 100. */
OrrPrintOptions orr_cli_print_options(void);

/* Flushes stdout, prints what went wrong, and gives the exit status for a command's outcome. */
OrrExit orr_cli_finish(bool done, const GError *error);

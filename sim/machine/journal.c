/* Rows about the host's side of a run. */
#include "sim/machine/journal.h"

#include <inttypes.h>

#define THREAD 1

/* So many hazards of each kind are kept for the error of a strict simulator. */
#define QUOTED_HAZARDS 3

typedef struct {
    OrrId id;
    OrrScope item;
} OpenScope;

void orr_journal_init(OrrJournal *journal, OrrSink *sink, OrrNames *names, const OrrQueue *clock)
{
    *journal = (OrrJournal){.sink = sink,
                            .names = names,
                            .clock = clock,
                            .open_scopes = g_array_new(FALSE, FALSE, sizeof(OpenScope)),
                            .first_hazards = g_string_new(NULL)};
    OrrId process = orr_journal_add(journal, ORR_TABLE_PROCESS, &(OrrProcess){0});
    orr_journal_add(journal, ORR_TABLE_THREAD,
                    &(OrrThread){THREAD, process, orr_journal_name(journal, "host")});
}

void orr_journal_clear(OrrJournal *journal)
{
    g_array_unref(journal->open_scopes);
    g_string_free(journal->first_hazards, TRUE);
    orr_names_free(journal->geometries);
}

void orr_journal_close(OrrJournal *journal, OrrTime end_ns)
{
    while (journal->open_scopes->len)
        orr_journal_end_scope(journal, end_ns);
    for (int kind = 0; kind < ORR_HAZARD_KINDS; kind++) {
        if (journal->hazards[kind] <= ORR_LISTED_HAZARDS)
            continue;
        uint64_t rest = journal->hazards[kind] - ORR_LISTED_HAZARDS;
        g_autofree char *message = g_strdup_printf(
            "%" PRIu64 " more, beyond the first %d that are listed", rest, ORR_LISTED_HAZARDS);
        orr_journal_diagnose(journal, orr_diagnostic_word(kind), message, (int64_t)rest);
    }
}

static OrrId innermost_scope(const OrrJournal *journal)
{
    const GArray *open = journal->open_scopes;
    return open->len ? g_array_index(open, OpenScope, open->len - 1).id : 0;
}

void orr_journal_begin_call(OrrJournal *journal, const char *name, OrrCallKind kind)
{
    journal->call_name = name;
    journal->call = (OrrCallRow){.item = {.thread = THREAD, .kind = (uint8_t)kind},
                                 .span.start_ns = journal->clock->now_ns};
}

OrrId orr_journal_call(OrrJournal *journal)
{
    if (!journal->call_id && journal->call_name)
        journal->call_id = orr_journal_next(journal, ORR_TABLE_CALL);
    return journal->call_id;
}

void orr_journal_end_call(OrrJournal *journal, bool succeeded)
{
    OrrId id = succeeded ? orr_journal_call(journal) : journal->call_id;
    if (id && journal->sink) {
        OrrCallRow *row = &journal->call;
        row->span.end_ns = journal->clock->now_ns;
        row->item.recorded = row->span;
        row->item.name = orr_journal_name(journal, journal->call_name);
        row->item.scope = innermost_scope(journal);
        orr_journal_put(journal, ORR_TABLE_CALL, id, row);
    }
    journal->call_name = NULL;
    journal->call_id = 0;
}

void orr_journal_begin_scope(OrrJournal *journal, const char *name, bool step)
{
    OpenScope scope = {orr_journal_next(journal, ORR_TABLE_SCOPE),
                       {.recorded.start_ns = journal->clock->now_ns,
                        .name = orr_journal_name(journal, name),
                        .thread = THREAD,
                        .parent = innermost_scope(journal),
                        .kind = step ? ORR_SCOPE_STEP : ORR_SCOPE_ANNOTATION}};
    g_array_append_val(journal->open_scopes, scope);
}

bool orr_journal_end_scope(OrrJournal *journal, OrrTime end_ns)
{
    GArray *open = journal->open_scopes;
    if (!open->len)
        return false;
    OpenScope scope = g_array_index(open, OpenScope, open->len - 1);
    g_array_set_size(open, open->len - 1);
    scope.item.recorded.end_ns = end_ns;
    orr_journal_put(journal, ORR_TABLE_SCOPE, scope.id,
                    &(OrrScopeRow){scope.item, scope.item.recorded});
    return true;
}

void orr_journal_depend(OrrJournal *journal, OrrCause cause, OrrPoint from, OrrPoint to,
                        OrrTime lag_ns)
{
    if (journal->sink)
        orr_journal_add(
            journal, ORR_TABLE_STATED_DEPENDENCY,
            &(OrrDependency){.lag_ns = lag_ns, .from = from, .to = to, .cause = (uint8_t)cause});
}

OrrId orr_journal_geometry(OrrJournal *journal, const OrrGeometry *geometry)
{
    if (!journal->geometries)
        journal->geometries = orr_names_new();
    OrrId id = orr_names_add_bytes(journal->geometries, (const char *)geometry, sizeof *geometry);
    if (id > journal->counts[ORR_TABLE_GEOMETRY])
        orr_journal_add(journal, ORR_TABLE_GEOMETRY, geometry);
    return id;
}

void orr_journal_note(OrrJournal *journal, OrrId call, const char *kind, const char *subject,
                      const char *text, int64_t value)
{
    if (!journal->sink)
        return;
    OrrNote note = {.value = value, .call = call, .kind = orr_journal_name(journal, kind)};
    note.subject = orr_journal_name(journal, subject);
    note.text = orr_journal_name(journal, text);
    orr_journal_add(journal, ORR_TABLE_NOTE, &note);
}

void orr_journal_diagnose(OrrJournal *journal, const char *kind, const char *message, int64_t count)
{
    OrrDiagnosticRow row = {.item = {count, orr_journal_name(journal, kind), 0}};
    row.item.message = orr_journal_name(journal, message);
    orr_journal_add(journal, ORR_TABLE_DIAGNOSTIC, &row);
}

void orr_journal_list_hazard(OrrJournal *journal, OrrDiagnosticKind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    orr_journal_diagnose(journal, orr_diagnostic_word(kind), message, 1);
    if (journal->hazards[kind] <= QUOTED_HAZARDS)
        g_string_append_printf(journal->first_hazards, "\n%s: %s", orr_diagnostic_word(kind),
                               message);
    if (journal->on_hazard)
        journal->on_hazard(journal->data, orr_diagnostic_word(kind), message);
}

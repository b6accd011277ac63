/* Runs a workload file: its lines in order, its repetitions, and its simulator's start and end. */
#include "sim/script/script.h"

#include "model/base/text.h"
#include "sim/script/device_ops.h"
#include "sim/script/reader.h"
#include "sim/script/transfer_ops.h"

#include <inttypes.h>

/* A line that has been read. Those of a repetition are kept until it has ended. */
typedef struct {
    OrrScriptLine line;
    guint end; /* of a repeat: the index of its repeat_end */
} Statement;

static void check_outcome(OrrScript *script, const OrrScriptLine *line, orr_status status)
{
    orr_status expected = orr_arg_u32(&line->args, "expect");
    if (status == expected)
        return;
    if (status == ORR_OK)
        orr_script_disappoint(script, "%s succeeded, but the line expects %s", line->op->name,
                              orr_status_name(expected));
    else if (expected == ORR_OK)
        orr_script_disappoint(script, "%s failed with %s: %s", line->op->name,
                              orr_status_name(status), orr_last_error(script->sim)->message);
    else
        orr_script_disappoint(script, "%s failed with %s, but the line expects %s: %s",
                              line->op->name, orr_status_name(status), orr_status_name(expected),
                              orr_last_error(script->sim)->message);
}

static void run_line(OrrScript *script, const OrrScriptLine *line, uint64_t times_left)
{
    script->line_number = line->number;
    script->times_left = times_left;
    script->expects_error = orr_arg_flag(&line->args, "expect");
    script->spent_before = script->spent;
    if (!orr_script_charge(script, 1) || !orr_script_charge_bytes(script, line->size_bytes))
        return;
    if (!script->sim && !g_str_equal(line->op->name, "device"))
        orr_script_start(script, &(OrrArg){0});
    check_outcome(script, line, line->op->run ? line->op->run(script, &line->args) : ORR_OK);
    g_ptr_array_set_size(script->scratch, 0);
}

/* Runs statements[from..to), which will run `times_left` times in all, this time included. Knowing
 * that lets the first round refuse a repetition that would pass the limit. */
static void run_block(OrrScript *script, const Statement *statements, guint from, guint to,
                      uint64_t times_left)
{
    for (guint at = from; at < to && !script->error; at++) {
        const Statement *statement = &statements[at];
        run_line(script, &statement->line, times_left);
        if (!statement->end)
            continue;
        uint64_t count = MIN(orr_arg(&statement->line.args, "count")->number, ORR_MAX_COMMANDS);
        for (uint64_t round = 0; round < count && !script->error; round++)
            run_block(script, statements, at + 1, statement->end + 1, times_left * count - round);
        at = statement->end;
    }
}

static void run_file(OrrScript *script, OrrInput *input)
{
    g_autoptr(OrrScriptReader) reader = orr_script_reader_new(input);
    g_autoptr(GPtrArray) blocks = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) kept = g_array_new(FALSE, FALSE, sizeof(Statement));
    guint open[ORR_MAX_NESTING], depth = 0;

    Statement next = {0};
    while (!script->error && orr_script_reader_next(reader, blocks, &next.line, &script->error) &&
           next.line.op) {
        script->line_number = next.line.number;
        guint index = g_array_append_val(kept, next)->len - 1;
        if (next.line.op == &orr_repeat_ops[ORR_REPEAT]) {
            if (depth < ORR_MAX_NESTING)
                open[depth++] = index;
            else
                orr_script_refuse(script, "repetitions nest past the limit of %d", ORR_MAX_NESTING);
        } else if (next.line.op == &orr_repeat_ops[ORR_REPEAT_END]) {
            if (depth)
                g_array_index(kept, Statement, open[--depth]).end = index;
            else
                orr_script_refuse(script, "this repeat_end has no repeat before it");
        }
        if (!depth) {
            run_block(script, (const Statement *)kept->data, 0, kept->len, 1);
            g_array_set_size(kept, 0);
            g_ptr_array_set_size(blocks, 0);
        }
    }
    if (depth) {
        script->line_number = g_array_index(kept, Statement, open[depth - 1]).line.number;
        orr_script_refuse(script, "this repeat never ends; add {\"op\": \"repeat_end\"}");
    }
}

bool orr_script_run(OrrInput *input, bool strict, OrrWorkload *workload, GError **error)
{
    g_autoptr(GPtrArray) scratch = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) namespaces = g_ptr_array_new();
    OrrScript script = {
        .path = orr_input_path(input),
        .sink = &workload->sink,
        .strict = strict,
        .scratch = scratch,
        .namespaces = namespaces,
        .readbacks = g_ptr_array_new_with_free_func(g_free),
    };
    run_file(&script, input);
    if (!script.sim && !script.error)
        orr_fail(&script.error, ORR_ERROR_INPUT,
                 "%s has only comments; add a line such as {\"op\": \"think\", \"ns\": 100}",
                 script.path);

    orr_script_forget(&script);
    orr_status status = script.sim ? orr_shutdown(script.sim) : ORR_OK;
    orr_readbacks_check(&script);
    if (status != ORR_OK && !script.error)
        orr_fail(&script.error, ORR_ERROR_CHECK, "%s: %s", script.path,
                 orr_last_error(script.sim)->message);
    orr_destroy(script.sim);
    g_ptr_array_unref(script.readbacks);

    if (script.error)
        g_propagate_error(error, script.error);
    return !script.error;
}

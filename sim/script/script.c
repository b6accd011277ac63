/* Runs a workload file: its lines in order, its repetitions and threads, and its simulator's start
 * and end. */
#include "sim/script/script.h"

#include "model/base/text.h"
#include "sim/script/device_ops.h"
#include "sim/script/reader.h"
#include "sim/script/threads.h"
#include "sim/script/transfer_ops.h"

#include <inttypes.h>

/* A line that has been read. Those of a repetition or a thread are kept until it has ended. */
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
    script->line_spent = 0;
    if (!orr_script_charge(script, 1) || !orr_script_charge_bytes(script, line->size_bytes))
        return;
    if (!script->sim && !g_str_equal(line->op->name, "device"))
        orr_script_start(script, &(OrrArg){0});
    if (line->op == &orr_block_ops[ORR_THREAD_JOIN])
        check_outcome(script, line, orr_script_join(script, orr_arg(&line->args, "thread")->text));
    else if (line->op != &orr_block_ops[ORR_THREAD_ADD])
        check_outcome(script, line, line->op->run ? line->op->run(script, &line->args) : ORR_OK);
    g_ptr_array_set_size(script->scratch, 0);
}

/* The first failure on any thread ends them all. */
static bool goes_on(const OrrScript *script)
{
    return !script->error && !script->main->error;
}

/* Runs statements[from..to), which will run `times_left` times in all, this time included. Knowing
 * that lets the first round refuse a repetition that would pass the limit. */
static void run_block(OrrScript *script, const Statement *statements, guint from, guint to,
                      uint64_t times_left)
{
    for (guint at = from; at < to && goes_on(script); at++) {
        const Statement *statement = &statements[at];
        run_line(script, &statement->line, times_left);
        if (!statement->end)
            continue;
        uint64_t count = MIN(orr_arg(&statement->line.args, "count")->number, ORR_MAX_COMMANDS);
        for (uint64_t round = 0; round < count && goes_on(script); round++)
            run_block(script, statements, at + 1, statement->end + 1, times_left * count - round);
        at = statement->end;
    }
}

/* Whole statements that have been read, and are yet to run. */
typedef struct {
    GArray *statements;
    GPtrArray *memory; /* that their values point into */
} Block;

static Block *block_new(void)
{
    Block *block = g_new(Block, 1);
    *block = (Block){g_array_new(FALSE, FALSE, sizeof(Statement)),
                     g_ptr_array_new_with_free_func(g_free)};
    return block;
}

static void block_free(void *block)
{
    g_array_unref(((Block *)block)->statements);
    g_ptr_array_unref(((Block *)block)->memory);
    g_free(block);
}

static Statement *statement_at(const Block *block, guint index)
{
    return &g_array_index(block->statements, Statement, index);
}

static void run_thread(OrrScript *script, void *data)
{
    const Block *block = data;
    run_block(script, statement_at(block, 0), 1, block->statements->len - 1, 1);
}

/* Returns an empty block: the same one, unless a thread has taken it. */
static Block *run_or_hand_over(OrrScript *script, Block *block)
{
    OrrScriptLine first = statement_at(block, 0)->line;
    if (first.op != &orr_block_ops[ORR_THREAD_ADD]) {
        run_block(script, statement_at(block, 0), 0, block->statements->len, 1);
        g_array_set_size(block->statements, 0);
        g_ptr_array_set_size(block->memory, 0);
        return block;
    }
    run_line(script, &first, 1);
    if (script->error)
        return block;
    g_autoptr(GPtrArray) values G_GNUC_UNUSED = g_ptr_array_ref(block->memory);
    const char *name = orr_arg(&first.args, "thread")->text;
    check_outcome(script, &first,
                  orr_script_add_thread(script, name, run_thread, block, block_free));
    return block_new();
}

/* Pairs the block's last statement with the one that it closes. `open` has the indexes of those
 * that are not closed yet. */
static void nest(OrrScript *script, const Block *block, GArray *open)
{
    guint index = block->statements->len - 1;
    const OrrScriptOp *op = statement_at(block, index)->line.op;
    Statement *inner =
        open->len ? statement_at(block, g_array_index(open, guint, open->len - 1)) : NULL;
    if (op == &orr_block_ops[ORR_THREAD_ADD] && inner) {
        orr_script_refuse(script,
                          "a thread cannot be added within a repeat or a thread; move it out");
    } else if (op == &orr_block_ops[ORR_REPEAT] || op == &orr_block_ops[ORR_THREAD_ADD]) {
        if (g_array_append_val(open, index)->len > ORR_MAX_NESTING)
            orr_script_refuse(script, "repetitions nest past the limit of %d", ORR_MAX_NESTING);
    } else if (op == &orr_block_ops[ORR_REPEAT_END] || op == &orr_block_ops[ORR_THREAD_LEAVE]) {
        if (inner && inner->line.op == op - 1) {
            inner->end = index;
            g_array_set_size(open, open->len - 1);
        } else {
            orr_script_refuse(script, "this %s has no %s before it", op->name, op[-1].name);
        }
    }
}

static void run_file(OrrScript *script, OrrInput *input)
{
    g_autoptr(OrrScriptReader) reader = orr_script_reader_new(input);
    g_autoptr(GArray) open = g_array_new(FALSE, FALSE, sizeof(guint));
    Block *block = block_new();
    Statement next = {0};
    while (!script->error &&
           orr_script_reader_next(reader, block->memory, &next.line, &script->error) &&
           next.line.op) {
        script->line_number = next.line.number;
        g_array_append_val(block->statements, next);
        nest(script, block, open);
        if (!open->len && !script->error)
            block = run_or_hand_over(script, block);
    }
    if (open->len) {
        const OrrScriptLine *line =
            &statement_at(block, g_array_index(open, guint, open->len - 1))->line;
        script->line_number = line->number;
        orr_script_refuse(script, "this %s never ends; add {\"op\": \"%s\"}", line->op->name,
                          line->op[1].name);
    }
    block_free(block);
    orr_script_join_all(script);
}

bool orr_script_run(OrrInput *input, bool strict, OrrWorkload *workload, GError **error)
{
    g_autoptr(GPtrArray) scratch = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) namespaces = g_ptr_array_new();
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    OrrScript script = {
        .main = &script,
        .threads = threads,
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

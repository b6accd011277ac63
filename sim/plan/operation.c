/* Signatures, and the operations that are declared with them. */
#include "sim/plan/operation.h"

#include <string.h>

static size_t rank_of(const orr_signature *signature)
{
    size_t rank = 0;
    while (rank < G_N_ELEMENTS(signature->shape) && signature->shape[rank])
        rank++;
    return rank;
}

OrrSignatureText orr_signature_text(const orr_signature *signature)
{
    static const char *const scales[] = {"", " per sequence", " per token"};
    g_autoptr(GString) text = g_string_new(orr_type_words[signature->type]);
    g_string_append_c(text, '[');
    for (size_t i = 0; i < rank_of(signature); i++)
        g_string_append_printf(text, "%s%" G_GUINT64_FORMAT, i ? "," : "", signature->shape[i]);
    g_string_append_printf(text, "]%s", scales[signature->scale]);

    OrrSignatureText result;
    g_strlcpy(result.text, text->str, sizeof result.text);
    return result;
}

bool orr_signature_equal(const orr_signature *a, const orr_signature *b)
{
    return a->type == b->type && a->scale == b->scale && rank_of(a) == rank_of(b) &&
           memcmp(a->shape, b->shape, rank_of(a) * sizeof *a->shape) == 0;
}

orr_status orr_signature_measure(const orr_signature *signature, uint64_t *out_bytes,
                                 OrrProblem *problem)
{
    ORR_TRY(orr_require_enum(signature->type, ORR_F64, "`type`", problem));
    ORR_TRY(orr_require_enum(signature->scale, ORR_PER_TOKEN, "`scale`", problem));
    if (signature->type == ORR_UNTYPED || rank_of(signature) == 0)
        return ORR_REFUSE(problem, ORR_INVALID,
                          "its signature has no bytes; give a `type` and a `shape` above 0");
    for (size_t i = rank_of(signature); i < G_N_ELEMENTS(signature->shape); i++)
        if (signature->shape[i])
            return ORR_REFUSE(problem, ORR_INVALID,
                              "its `shape` has an extent of 0; leave that out");
    uint64_t bytes = orr_type_bytes(signature->type);
    for (size_t i = 0; i < rank_of(signature); i++)
        if (__builtin_mul_overflow(bytes, signature->shape[i], &bytes))
            return ORR_REFUSE(problem, ORR_PLAN, "the size of %s overflows; use a smaller `shape`",
                              orr_signature_text(signature).text);
    *out_bytes = bytes;
    return ORR_OK;
}

static orr_status check_port(orr_port *port, OrrProblem *problem)
{
    uint64_t bytes;
    ORR_TRY(orr_signature_measure(&port->signature, &bytes, problem));
    ORR_TRY(orr_require_enum(port->access, ORR_WRITE, "`access`", problem));
    return orr_require_alignment(&port->alignment, problem);
}

static orr_status read_ports(orr_operation *operation, OrrCopies *copies, OrrProblem *problem)
{
    if (!operation->ports || operation->port_count == 0 || operation->port_count > ORR_MAX_PORTS)
        return ORR_REFUSE(problem, ORR_PLAN, "give it 1 to %d `ports`", ORR_MAX_PORTS);
    orr_port *ports =
        orr_copies_bytes(copies, operation->ports, operation->port_count * sizeof *ports);
    operation->ports = ports;
    for (size_t i = 0; i < operation->port_count; i++)
        if (check_port(&ports[i], problem) != ORR_OK)
            return orr_problem_locate(problem, "port", i);
    return ORR_OK;
}

static orr_status check_needs(const orr_operation *operation, OrrProblem *problem)
{
    ORR_TRY(orr_require_enum(operation->stage, ORR_STAGE_DECODE, "`stage`", problem));
    ORR_TRY(orr_require_enum(operation->scratch, ORR_FORBIDDEN, "`scratch`", problem));
    ORR_TRY(orr_require_enum(operation->binding, ORR_FORBIDDEN, "`binding`", problem));
    return orr_require_enum(operation->persistent, ORR_FORBIDDEN, "`persistent`", problem);
}

static const char *fingerprint_of(const orr_operation *operation, OrrCopies *copies)
{
    GString *spelling = g_string_new(operation->id);
    g_string_append_printf(spelling, " %u %u %u %u", operation->stage, operation->scratch,
                           operation->binding, operation->persistent);
    for (size_t i = 0; i < operation->port_count; i++) {
        const orr_port *port = &operation->ports[i];
        g_string_append_printf(spelling, ";%s %u %d %d %" G_GUINT64_FORMAT,
                               orr_signature_text(&port->signature).text, port->access, port->paged,
                               port->may_alias, port->alignment);
    }
    return orr_spelling_digest(spelling, copies);
}

orr_status orr_operation_read(const orr_operation *operation, OrrCopies *copies,
                              OrrOperation *out_operation, OrrProblem *problem)
{
    ORR_TRY(orr_require_input(operation, sizeof *operation, "`operation`", problem));
    ORR_TRY(orr_require_identifier(operation->id, "the operation's `id`", problem));
    orr_operation copy = *operation;
    copy.id = orr_copies_text(copies, operation->id);
    ORR_TRY(orr_within("operation", copy.id, check_needs(&copy, problem), problem));
    ORR_TRY(orr_within("operation", copy.id, read_ports(&copy, copies, problem), problem));
    *out_operation = (OrrOperation){copy, fingerprint_of(&copy, copies)};
    return ORR_OK;
}

/* The keys of a ferrum line. None of them means two things, so one table serves the line and the
 * objects inside it. */
#include "traces/ferrum/line.h"

/* Longer than any submission, and short enough to add up without a care. */
#define MAX_OFFSET_NS (INT64_C(1) << 48)

typedef enum {
    SECTION,
    KIND,
    INTERVAL_KIND,
    START,
    DEVICE,
    PHASE,
    INSTANT,
    DURATION,
    COUNT,
    NAME,
} Type;

#define AT(member) offsetof(OrrFerrumLine, member)

static const struct {
    const char *key;
    Type type;
    size_t offset;
} fields[] = {
    {"shape", SECTION, 0},
    {"attributes", SECTION, 0},
    {"backend_detail", SECTION, 0},
    {"device_intervals", SECTION, 0},
    {"phase", KIND, 0},
    {"kind", INTERVAL_KIND, 0},
    {"start_offset_ns", START, 0},
    {"device_id", DEVICE, 0},
    {"command_phase", PHASE, AT(attribution.phase)},
    {"schema_version", INSTANT, AT(schema_version)},
    {"ts_unix_nanos", INSTANT, AT(written_ns)},
    {"device_elapsed_ns", DURATION, AT(attribution.elapsed_ns)},
    {"command_index", COUNT, AT(attribution.command_index)},
    {"start_command_index", COUNT, AT(attribution.command_index)},
    {"end_command_index", COUNT, AT(end_index)},
    {"node_index", COUNT, AT(attribution.node)},
    {"participant_start", COUNT, AT(attribution.participant_start)},
    {"participant_count", COUNT, AT(attribution.participants)},
    {"token_count", COUNT, AT(attribution.tokens)},
    {"physical_compute_dispatch_count", COUNT, AT(attribution.dispatches)},
    {"physical_transfer_command_count", COUNT, AT(attribution.transfers)},
    {"physical_submission_fingerprint", NAME, AT(submission)},
    {"native_op_id", NAME, AT(attribution.native_op)},
    {"execution_path", NAME, AT(attribution.path)},
    {"batching_form", NAME, AT(attribution.form)},
    {"node_id", NAME, AT(attribution.node_name)},
};

typedef struct {
    OrrFerrumLine line;
    OrrNames *names;
} Reader;

void orr_ferrum_learn_keys(OrrVocabulary *keys)
{
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        orr_vocabulary_learn(keys, &(OrrWord){fields[i].key, (int)i + 1}, 1);
}

static int64_t amount_of(const OrrJsonValue *value, int64_t most)
{
    int64_t amount;
    return orr_json_decimal(value, 0, &amount) && amount >= 0 && amount <= most ? amount : ORR_NULL;
}

static int32_t count_of(const OrrJsonValue *value)
{
    int64_t count = amount_of(value, INT32_MAX);
    return count == ORR_NULL ? ORR_NULL32 : (int32_t)count;
}

static OrrName name_of(const Reader *reader, const OrrJsonValue *value)
{
    if (value->type != ORR_JSON_STRING)
        return 0;
    return orr_names_add_bytes(reader->names, value->text.bytes, value->text.length);
}

/* The trace runs the words of a phase together; a run database has them apart. */
static OrrName phase_of(const Reader *reader, const OrrJsonValue *value)
{
    if (orr_json_is(value->text, "dynamicbinding"))
        return orr_names_add(reader->names, "dynamic_binding");
    if (orr_json_is(value->text, "resultbinding"))
        return orr_names_add(reader->names, "result_binding");
    return name_of(reader, value);
}

static OrrFerrumKind kind_of(OrrJsonText phase)
{
    if (orr_json_is(phase, "vnext.device_native_work"))
        return ORR_FERRUM_WORK;
    return orr_json_is(phase, "vnext.device_execution_span") ? ORR_FERRUM_SPAN : ORR_FERRUM_OTHER;
}

static void read_field(Reader *reader, Type type, void *field, const OrrJsonValue *value)
{
    OrrFerrumLine *line = &reader->line;
    switch (type) {
    case SECTION:
        break;
    case KIND:
        line->kind = line->kind ? line->kind : kind_of(value->text);
        break;
    case INTERVAL_KIND:
        line->is_transfer &= orr_json_is(value->text, "transfer");
        break;
    case START:
        if (line->offset_ns == ORR_NULL)
            line->offset_ns = amount_of(value, MAX_OFFSET_NS);
        break;
    case DEVICE: /* "device.cuda.0" */
        line->device = MAX(count_of(&(OrrJsonValue){.text = orr_json_last_digits(value->text)}), 0);
        break;
    case INSTANT:
    case DURATION:
        *(int64_t *)field = amount_of(value, type == INSTANT ? ORR_MAX_TIME : MAX_OFFSET_NS);
        break;
    case COUNT:
        *(int32_t *)field = count_of(value);
        break;
    case PHASE:
    case NAME:
        *(OrrName *)field = type == PHASE ? phase_of(reader, value) : name_of(reader, value);
        break;
    }
}

OrrFerrumLine orr_ferrum_line_read(OrrJson *json, const OrrVocabulary *keys, OrrNames *names)
{
    static const OrrFerrumLine blank = {
        .attribution = {.elapsed_ns = ORR_NULL,
                        .command_index = ORR_NULL32,
                        .node = ORR_NULL32,
                        .participant_start = ORR_NULL32,
                        .participants = ORR_NULL32,
                        .tokens = ORR_NULL32,
                        .dispatches = ORR_NULL32,
                        .transfers = ORR_NULL32,
                        .graph_nodes = ORR_NULL32},
        .schema_version = ORR_NULL,
        .written_ns = ORR_NULL,
        .offset_ns = ORR_NULL,
        .end_index = ORR_NULL32,
        .is_transfer = true,
    };
    Reader reader = {blank, names};
    OrrJsonValue value;
    for (int depth = 1; depth > 0;) {
        if (!orr_json_next(json, &value)) {
            depth--;
            continue;
        }
        int field = orr_vocabulary_find(keys, value.key) - 1;
        if (field >= 0 && fields[field].type != SECTION)
            read_field(&reader, fields[field].type, (char *)&reader.line + fields[field].offset,
                       &value);
        else if (field >= 0 || !value.key.length) /* a section, or an interval in its list */
            depth += orr_json_enter(json, ORR_JSON_OBJECT) || orr_json_enter(json, ORR_JSON_ARRAY);
    }
    return reader.line;
}

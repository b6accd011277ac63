/* Ops on checked views. */
#include "sim/script/memory_ops.h"

static const OrrNamespace view_names = {"view", sizeof(orr_mapping)};

static const OrrField view_fields[] = {
    {"buffer", ORR_FIELD_TEXT, .required = true},
    {"type", ORR_FIELD_WORD, .required = true, .words = orr_type_words},
    {"shape", ORR_FIELD_U64, .required = true, .list = true},
    {"strides", ORR_FIELD_INTEGER, .required = true, .list = true},
    {"offset", ORR_FIELD_INTEGER},
    {"access", ORR_FIELD_WORD, .words = orr_access_words},
    {"span", ORR_FIELD_OBJECT, .fields = orr_range_fields},
    {0},
};

/* Its span is the whole buffer unless the line says otherwise. */
static orr_view view_of(OrrScript *script, const OrrArg *line, orr_buffer buffer)
{
    const OrrArg *shape = orr_arg(line, "shape"), *strides = orr_arg(line, "strides");
    const OrrArg *span = orr_arg(line, "span");
    orr_access access = orr_arg_u32(line, "access");
    return (orr_view){
        .span = span->field ? orr_script_range(script, span, access)
                            : (orr_binding){.buffer = buffer, .access = access},
        .type = orr_arg_u32(line, "type"),
        .shape = orr_script_u64s(script, shape),
        .rank = shape->count,
        .strides = (const int64_t *)orr_script_u64s(script, strides),
        .stride_count = strides->count,
        .offset = orr_arg(line, "offset")->integer,
    };
}

static orr_mapping mapping_of(OrrScript *script, const OrrArg *line)
{
    const orr_mapping *mapping = orr_script_find(script, &view_names, orr_arg(line, "view")->text);
    return mapping->id == UINT64_MAX ? (orr_mapping){.id = UINT64_MAX} : *mapping;
}

static orr_status run_view_check(OrrScript *script, const OrrArg *line)
{
    orr_buffer buffer = orr_script_buffer(script, line, "buffer")->handle;
    orr_view view = view_of(script, line, buffer);
    orr_view_info info = {.size = sizeof info};
    orr_status status = orr_view_check(script->sim, buffer, &view, &info);
    if (status == ORR_OK) {
        orr_script_expect(script, line, "expect_count", info.count);
        orr_script_expect(script, line, "expect_contiguous", info.contiguous);
    }
    return status;
}

static orr_status run_view_open(OrrScript *script, const OrrArg *line)
{
    OrrNamedBuffer *buffer = orr_script_buffer(script, line, "buffer");
    orr_view view = view_of(script, line, buffer->handle);
    orr_side side = orr_arg_u32(line, "side");
    if (side == ORR_ON_HOST) {
        orr_script_realize(buffer, buffer->bytes);
        orr_script_touch(script, buffer, view.span.bytes ? view.span.bytes : buffer->bytes);
    }
    if (script->error)
        return ORR_INVALID;
    orr_type type = orr_arg_has(line, "as") ? orr_arg_u32(line, "as") : view.type;
    orr_mapping mapping;
    orr_status status = orr_view_open(script->sim, buffer->handle, &view, type, side, &mapping);
    if (status == ORR_OK)
        *(orr_mapping *)orr_script_define(script, &view_names, orr_arg(line, "view")->text) =
            mapping;
    return status;
}

static orr_status run_view_read(OrrScript *script, const OrrArg *line)
{
    orr_mapping mapping = mapping_of(script, line);
    size_t count = orr_arg(line, "expect_data")->count;
    uint8_t *data = ORR_SCRATCH(script, uint8_t, count);
    orr_status status = orr_view_read(script->sim, &mapping, data, count);
    if (status == ORR_OK)
        orr_script_expect_data(script, line, "expect_data", data, count);
    return status;
}

static orr_status run_view_write(OrrScript *script, const OrrArg *line)
{
    orr_mapping mapping = mapping_of(script, line);
    const OrrArg *data = orr_arg(line, "data");
    return orr_view_write(script->sim, &mapping, data->data, data->count);
}

static orr_status run_view_close(OrrScript *script, const OrrArg *line)
{
    orr_mapping mapping = mapping_of(script, line);
    return orr_view_close(script->sim, &mapping);
}

const OrrScriptOp orr_view_ops[] = {
    {"view_check",
     run_view_check,
     {ORR_FIELDS({"expect_count", ORR_FIELD_U64}, {"expect_contiguous", ORR_FIELD_FLAG}),
      view_fields}},
    {"view_open",
     run_view_open,
     {ORR_FIELDS({"view", ORR_FIELD_TEXT, .required = true},
                 {"side", ORR_FIELD_WORD, .words = ORR_WORDS("host", "device")},
                 {"as", ORR_FIELD_WORD, .words = orr_type_words}),
      view_fields}},
    {"view_read",
     run_view_read,
     {ORR_FIELDS({"view", ORR_FIELD_TEXT, .required = true},
                 {"expect_data", ORR_FIELD_DATA, .required = true})}},
    {"view_write",
     run_view_write,
     {ORR_FIELDS({"view", ORR_FIELD_TEXT, .required = true},
                 {"data", ORR_FIELD_DATA, .required = true})}},
    {"view_close", run_view_close, {ORR_FIELDS({"view", ORR_FIELD_TEXT, .required = true})}},
    {0},
};

/* XXH3-128 over each row's table, id and hashed columns. */
#include "model/rows/digest.h"

#include "model/rows/cell.h"
#include "model/rows/host.h"

#include <inttypes.h>
#include <xxhash.h>

static void add_row(OrrSink *sink, OrrTable table, OrrId id, const void *row)
{
    /* Idle calls are inference's notation for a wait, and no part of what ran. */
    if (table == ORR_TABLE_CALL && ((const OrrCall *)row)->kind == ORR_CALL_IDLE)
        return;

    uint64_t words[1 + ORR_MAX_COLUMNS];
    size_t count = 0;
    words[count++] = GUINT64_TO_LE((uint64_t)table << 32 | id);
    for (const OrrColumn *column = orr_table_info(table)->columns; column->name; column++) {
        if (!column->hashed)
            continue;
        int64_t value = orr_cell_get(column, row);
        bool named = column->type == ORR_COLUMN_NAME && value != ORR_NULL;
        uint64_t word = named ? orr_names_hash(sink->names, (OrrName)value) : (uint64_t)value;
        words[count++] = GUINT64_TO_LE(word);
    }
    if (count == 1)
        return;

    OrrDigest *digest = (OrrDigest *)sink;
    XXH128_hash_t hash = XXH3_128bits(words, count * sizeof *words);
    digest->low += hash.low64;
    digest->high += hash.high64 + (digest->low < hash.low64);
}

OrrDigest orr_digest_start(OrrNames *names)
{
    return (OrrDigest){.sink = {names, add_row}};
}

OrrDigestText orr_digest_text(const OrrDigest *digest)
{
    OrrDigestText hex;
    g_snprintf(hex.text, sizeof hex.text, "%016" PRIx64 "%016" PRIx64, digest->high, digest->low);
    return hex;
}

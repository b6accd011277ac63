/* The caching allocator's settings: how they round a request, and their text. */
#include "model/allocator/settings.h"

#include <string.h>

#define GRAIN_BYTES INT64_C(512)

static int floor_log2(int64_t value)
{
    return 63 - __builtin_clzll((uint64_t)value);
}

static int size_class(int64_t bytes)
{
    return CLAMP(floor_log2(bytes) - floor_log2(ORR_MIB), 0, ORR_SIZE_CLASSES - 1);
}

int64_t orr_caching_round(const OrrCachingSettings *settings, int64_t bytes)
{
    if (bytes <= GRAIN_BYTES)
        return GRAIN_BYTES;
    int64_t divisions = settings->divisions[size_class(bytes)];
    int64_t step = GRAIN_BYTES;
    if (divisions > 1 && (bytes - 1) / GRAIN_BYTES >= divisions)
        step = INT64_C(1) << (floor_log2(bytes) - floor_log2(divisions));
    return (bytes + step - 1) / step * step;
}

char *orr_caching_settings_format(const OrrCachingSettings *settings)
{
    GString *text = g_string_new("backend:native");
    if (settings->max_split_bytes)
        g_string_append_printf(text, ",max_split_size_mb:%" G_GINT64_FORMAT,
                               settings->max_split_bytes / ORR_MIB);
    if (settings->max_slack_bytes)
        g_string_append_printf(text, ",max_non_split_rounding_mb:%" G_GINT64_FORMAT,
                               settings->max_slack_bytes / ORR_MIB);
    if (settings->large_slab_bytes)
        g_string_append_printf(text, ",large_segment_size_mb:%" G_GINT64_FORMAT,
                               settings->large_slab_bytes / ORR_MIB);
    if (settings->expandable)
        g_string_append(text, ",expandable_segments:True");
    if (memcmp(settings->divisions, (int64_t[ORR_SIZE_CLASSES]){0}, sizeof settings->divisions) !=
        0) {
        for (int i = 0; i < ORR_SIZE_CLASSES; i++)
            g_string_append_printf(text, "%s%d:%" G_GINT64_FORMAT,
                                   i ? "," : ",roundup_power2_divisions:[", 1 << i,
                                   settings->divisions[i]);
        g_string_append_c(text, ']');
    }
    return g_string_free(text, FALSE);
}

/* 0 if `text` is no number of a sensible size. */
static int64_t number_of(const char *text)
{
    gint64 number = 0;
    g_ascii_string_to_signed(text, 10, 0, ORR_MAX_MEMORY_BYTES / ORR_MIB, &number, NULL);
    return number;
}

OrrCachingSettings orr_caching_settings_parse(const char *text)
{
    OrrCachingSettings settings = {0};
    g_auto(GStrv) pairs = g_strsplit_set(text, ",[]", -1);
    for (char **pair = pairs; *pair; pair++) {
        char *value = strchr(*pair, ':');
        if (!value)
            continue;
        *value++ = '\0';
        const char *key = g_strstrip(*pair);
        int64_t number = number_of(g_strstrip(value));
        if (strcmp(key, "max_split_size_mb") == 0)
            settings.max_split_bytes = number * ORR_MIB;
        else if (strcmp(key, "max_non_split_rounding_mb") == 0)
            settings.max_slack_bytes = number * ORR_MIB;
        else if (strcmp(key, "large_segment_size_mb") == 0)
            settings.large_slab_bytes =
                orr_is_large_slab_size(number * ORR_MIB) ? number * ORR_MIB : 0;
        else if (strcmp(key, "expandable_segments") == 0)
            settings.expandable = strcmp(value, "True") == 0;
        else if (number_of(key))
            settings.divisions[size_class(number_of(key) * ORR_MIB)] = number;
    }
    return settings;
}

/* Finds the named queries among the embedded files. */
#include "traces/queries/named.h"

#include "model/base/assets.h"
#include "model/base/text.h"

#include <string.h>

#define FOLDER "traces/queries/"
#define SUFFIX ".sql"

char **orr_named_queries(void)
{
    GPtrArray *names = g_ptr_array_new();
    for (const OrrAsset *asset = orr_assets; asset->path; asset++) {
        if (!g_str_has_prefix(asset->path, FOLDER))
            continue;
        const char *file = asset->path + strlen(FOLDER);
        if (!strchr(file, '/'))
            g_ptr_array_add(names, g_strndup(file, strlen(file) - strlen(SUFFIX)));
    }
    g_ptr_array_add(names, NULL);
    return (char **)g_ptr_array_free(names, FALSE);
}

const char *orr_named_query(const char *name, GError **error)
{
    g_autofree char *path = g_strconcat(FOLDER, name, SUFFIX, NULL);
    const OrrAsset *asset = strchr(name, '/') ? NULL : orr_asset_find(path);
    if (asset)
        return asset->text;
    g_auto(GStrv) names = orr_named_queries();
    g_autofree char *nearest =
        orr_text_nearest(name, (const char *const *)names, g_strv_length(names), 1);
    return ORR_FAIL_NULL(
        error, ORR_ERROR_USAGE,
        "there is no query @%s; did you mean %s? 'orrery query --list' names them all", name,
        nearest);
}

char *orr_named_query_summary(const char *sql)
{
    sql += strspn(sql, "- ");
    return g_strndup(sql, strcspn(sql, "\n"));
}

char *orr_named_query_needs(const char *sql)
{
    static const char lead[] = "\n-- Needs ";
    const char *line = strstr(sql, lead);
    if (!line)
        return NULL;
    line += strlen(lead);
    return g_strndup(line, strcspn(line, "\r\n"));
}

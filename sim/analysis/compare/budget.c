/* Reads and applies budgets. Whatever is not understood is refused, so that no slip of the pen can
 * open the gate. */
#include "sim/analysis/compare/budget.h"

#include "model/base/text.h"
#include "sim/analysis/compare/format.h"
#include "traces/queries/query.h"

#include <math.h>
#include <string.h>

#define LIMITS_GROUP "limits"
#define QUERY_GROUP "query "

static const struct {
    OrrMetric metric;
    const char *limit;
} defaults[] = {{ORR_METRIC_PERIOD, "+3%"}, {ORR_METRIC_PEAK_MEMORY, "+3%"}};

typedef struct {
    char *name;
    char *text; /* as written */
    char *sql;  /* NULL for a metric */
    double amount;
    bool lower;    /* NEW must reach it, not stay within it */
    bool relative; /* to BASE */
    bool percent;  /* of BASE */
    bool is_default;
} Limit;

struct OrrBudget {
    char *path;
    GArray *limits; /* Limit */
};

static void clear_limit(void *data)
{
    Limit *limit = data;
    g_free(limit->name);
    g_free(limit->text);
    g_free(limit->sql);
}

static OrrBudget *budget_new(const char *path)
{
    OrrBudget *budget = g_new(OrrBudget, 1);
    *budget = (OrrBudget){g_strdup(path), g_array_new(FALSE, FALSE, sizeof(Limit))};
    g_array_set_clear_func(budget->limits, clear_limit);
    return budget;
}

void orr_budget_free(OrrBudget *budget)
{
    if (!budget)
        return;
    g_free(budget->path);
    g_array_unref(budget->limits);
    g_free(budget);
}

/* A metric takes only its own unit. A query's name need not give one, and it then takes any. */
static bool parse_amount(char *text, Limit *limit)
{
    size_t length = 0;
    OrrUnit unit = orr_unit_of(limit->name, &length);
    bool any_unit = limit->sql && unit == ORR_UNIT_NONE;
    if (g_str_has_suffix(text, "%")) {
        text[strlen(text) - 1] = '\0';
        limit->percent = limit->relative;
        return (limit->relative || unit == ORR_UNIT_PERCENT) &&
               orr_parse_number(g_strchomp(text), &limit->amount);
    }
    if (orr_parse_number(text, &limit->amount))
        return true;
    int64_t whole = 0;
    bool valid = ((any_unit || unit == ORR_UNIT_DURATION || unit == ORR_UNIT_INSTANT) &&
                  orr_parse_duration(text, &whole)) ||
                 ((any_unit || unit == ORR_UNIT_SIZE) && orr_parse_size(text, &whole));
    limit->amount = (double)whole;
    return valid;
}

static bool parse_limit(Limit *limit)
{
    static const struct {
        const char *prefix;
        bool lower, relative;
    } forms[] = {{"+", false, true},
                 {"-", true, true},
                 {"<=", false, false},
                 {">=", true, false},
                 {"", false, false}};
    size_t form = 0;
    while (!g_str_has_prefix(limit->text, forms[form].prefix))
        form++;
    limit->lower = forms[form].lower;
    limit->relative = forms[form].relative;
    g_autofree char *amount = g_strchug(g_strdup(limit->text + strlen(forms[form].prefix)));
    return parse_amount(amount, limit) && (!limit->relative || limit->amount >= 0);
}

/* `texts` is one limit, or several with semicolons between. */
static bool add_limits(OrrBudget *budget, const char *name, const char *sql, const char *texts,
                       GError **error)
{
    g_auto(GStrv) parts = g_strsplit(*texts ? texts : " ", ";", -1);
    for (char **part = parts; *part; part++) {
        Limit limit = {g_strdup(name), g_strdup(g_strstrip(*part)), .sql = g_strdup(sql)};
        bool valid = parse_limit(&limit);
        g_array_append_val(budget->limits, limit);
        if (!valid)
            return orr_fail(
                error, ORR_ERROR_INPUT,
                "%s: '%s' is no limit for %s; write +5%% or +2 for at most that much "
                "above BASE, -5%% for below it, or <= 10 or >= 10 for an amount, with a "
                "unit that fits, such as ms or GiB",
                budget->path, *part, name);
    }
    return true;
}

/* Puts them first. `file` may be NULL. */
static void add_defaults(OrrBudget *budget, GKeyFile *file)
{
    for (size_t i = G_N_ELEMENTS(defaults); i-- > 0;) {
        const char *name = orr_metrics[defaults[i].metric].name;
        if (file && g_key_file_has_key(file, LIMITS_GROUP, name, NULL))
            continue;
        Limit limit = {g_strdup(name), g_strdup(defaults[i].limit), .is_default = true};
        parse_limit(&limit);
        g_array_prepend_val(budget->limits, limit);
    }
}

OrrBudget *orr_budget_new(void)
{
    OrrBudget *budget = budget_new(NULL);
    add_defaults(budget, NULL);
    return budget;
}

static bool refuse_metric(const OrrBudget *budget, const char *key, GError **error)
{
    const char *names[ORR_METRIC_COUNT];
    for (OrrMetric metric = 0; metric < ORR_METRIC_COUNT; metric++)
        names[metric] = orr_metrics[metric].name;
    g_autofree char *nearest = orr_text_nearest(key, names, ORR_METRIC_COUNT, 3);
    return orr_fail(error, ORR_ERROR_INPUT, "%s: unknown key '%s' in [%s]; the nearest are %s",
                    budget->path, key, LIMITS_GROUP, nearest);
}

static bool read_metrics(OrrBudget *budget, GKeyFile *file, char **keys, GError **error)
{
    for (char **key = keys; *key; key++) {
        if (orr_metric_find(*key) == ORR_METRIC_COUNT)
            return refuse_metric(budget, *key, error);
        g_autofree char *text = g_key_file_get_value(file, LIMITS_GROUP, *key, NULL);
        if (strcmp(g_strstrip(text), "off") != 0 && !add_limits(budget, *key, NULL, text, error))
            return false;
    }
    return true;
}

static bool read_query(OrrBudget *budget, GKeyFile *file, const char *group, char **keys,
                       GError **error)
{
    for (char **key = keys; *key; key++)
        if (strcmp(*key, "sql") != 0 && strcmp(*key, "limit") != 0)
            return orr_fail(error, ORR_ERROR_INPUT,
                            "%s: unknown key '%s' in [%s]; a query has 'sql' and 'limit'",
                            budget->path, *key, group);
    g_autofree char *sql = g_key_file_get_value(file, group, "sql", NULL);
    g_autofree char *text = g_key_file_get_value(file, group, "limit", NULL);
    if (!sql || !text)
        return orr_fail(error, ORR_ERROR_INPUT, "%s: [%s] needs a line '%s = ...'", budget->path,
                        group, sql ? "limit" : "sql");
    return add_limits(budget, group + strlen(QUERY_GROUP), g_strstrip(sql), text, error);
}

static bool read_group(OrrBudget *budget, GKeyFile *file, const char *group, GError **error)
{
    g_auto(GStrv) keys = g_key_file_get_keys(file, group, NULL, NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (char **key = keys; *key; key++)
        if (!g_hash_table_add(seen, *key))
            return orr_fail(error, ORR_ERROR_INPUT,
                            "%s: '%s' is set twice in [%s]; put a semicolon between two limits",
                            budget->path, *key, group);
    if (strcmp(group, LIMITS_GROUP) == 0)
        return read_metrics(budget, file, keys, error);
    if (g_str_has_prefix(group, QUERY_GROUP) && group[strlen(QUERY_GROUP)])
        return read_query(budget, file, group, keys, error);
    return orr_fail(error, ORR_ERROR_INPUT, "%s: unknown group [%s]; write [%s] or [%sNAME]",
                    budget->path, group, LIMITS_GROUP, QUERY_GROUP);
}

OrrBudget *orr_budget_parse(const char *text, size_t length, const char *path, GError **error)
{
    g_autoptr(GKeyFile) file = g_key_file_new();
    g_autoptr(GError) failure = NULL;
    if (!g_utf8_validate_len(text, length, NULL) ||
        !g_key_file_load_from_data(file, text, length, G_KEY_FILE_KEEP_TRANSLATIONS, &failure))
        return ORR_FAIL_NULL(
            error, ORR_ERROR_INPUT,
            "%s is no budget (%s); write [%s] and then lines such as 'period_ns = +5%%'", path,
            failure ? failure->message : "it is not UTF-8 text", LIMITS_GROUP);
    g_autoptr(OrrBudget) budget = budget_new(path);
    g_auto(GStrv) groups = g_key_file_get_groups(file, NULL);
    for (char **group = groups; *group; group++)
        if (!read_group(budget, file, *group, error))
            return NULL;
    guint own = budget->limits->len;
    add_defaults(budget, file);
    if (own == 0 && budget->limits->len == G_N_ELEMENTS(defaults))
        return ORR_FAIL_NULL(
            error, ORR_ERROR_INPUT,
            "%s sets no limit; write [%s] and then lines such as 'period_ns = +5%%'", path,
            LIMITS_GROUP);
    return g_steal_pointer(&budget);
}

static const Limit *limit_at(const OrrBudget *budget, guint index)
{
    return &g_array_index(budget->limits, Limit, index);
}

bool orr_budget_has_queries(const OrrBudget *budget)
{
    for (guint i = 0; i < budget->limits->len; i++)
        if (limit_at(budget, i)->sql)
            return true;
    return false;
}

static double find_answer(const OrrRunStats *stats, const char *sql)
{
    for (guint i = 0; i < stats->answers->len; i++) {
        const OrrAnswer *answer = &g_array_index(stats->answers, OrrAnswer, i);
        if (strcmp(orr_names_text(stats->names, answer->sql), sql) == 0)
            return answer->value;
    }
    return NAN;
}

/* Returns what is wrong with a statement's result, or NULL. */
static const char *read_number(sqlite3_stmt *statement, double *out_value)
{
    if (sqlite3_column_count(statement) != 1)
        return "it must select exactly one column";
    int result = sqlite3_step(statement);
    if (result == SQLITE_DONE)
        return "it returns no row, and must return one number";
    if (result == SQLITE_ROW) {
        int type = sqlite3_column_type(statement, 0);
        *out_value = sqlite3_column_double(statement, 0);
        if (type == SQLITE_NULL)
            return "it returns null, not a number; where nothing means 0, use coalesce(..., 0)";
        if ((type != SQLITE_INTEGER && type != SQLITE_FLOAT) || !isfinite(*out_value))
            return "it returns something that is not a number";
        result = sqlite3_step(statement);
    }
    if (result == SQLITE_ROW)
        return "it returns several rows, and must return one number";
    return result == SQLITE_DONE ? NULL : sqlite3_errmsg(sqlite3_db_handle(statement));
}

static bool ask(sqlite3 *database, const char *sql, double *out_value, GError **error)
{
    g_autoptr(GPtrArray) statements = orr_query_prepare(database, sql, NULL, error);
    if (!statements)
        return false;
    const char *problem = statements->len > 1 ? "it must be one statement"
                                              : read_number(statements->pdata[0], out_value);
    return !problem || orr_fail(error, ORR_ERROR_INPUT, "%s", problem);
}

bool orr_budget_ask(const OrrBudget *budget, sqlite3 *database, bool is_base, OrrRunStats *stats,
                    GError **error)
{
    for (guint i = 0; i < budget->limits->len; i++) {
        const Limit *limit = limit_at(budget, i);
        if (!limit->sql || (is_base && !limit->relative) || !isnan(find_answer(stats, limit->sql)))
            continue;
        OrrAnswer answer = {.sql = orr_names_add(stats->names, limit->sql)};
        if (!ask(database, limit->sql, &answer.value, error)) {
            g_prefix_error(error, "%s: [%s%s] fails on %s: ", budget->path, QUERY_GROUP,
                           limit->name, is_base ? "BASE" : "NEW");
            return false;
        }
        g_array_append_val(stats->answers, answer);
    }
    return true;
}

static bool holds(const Limit *limit, const double values[ORR_RUNS])
{
    /* In this form a figure exactly at its limit is not lost to rounding. */
    double excess = values[ORR_NEW] - (limit->relative ? values[ORR_BASE] : limit->amount);
    excess = limit->lower ? -excess : excess;
    if (limit->percent)
        return 100 * excess <= limit->amount * fabs(values[ORR_BASE]);
    return excess <= (limit->relative ? limit->amount : 0);
}

static bool refuse_unmeasured(const OrrBudget *budget, const Limit *limit, const char *run,
                              GError **error)
{
    if (limit->sql)
        return orr_fail(
            error, ORR_ERROR_INPUT,
            "%s: the baseline has no answer to [%s%s]; save it again with this --budget",
            budget->path, QUERY_GROUP, limit->name);
    OrrMetric metric = orr_metric_find(limit->name);
    return orr_fail(error, ORR_ERROR_INPUT,
                    "%s: %s is not measured in %s, which holds no %s; record them, or take the "
                    "limit out",
                    budget->path, limit->name, run, orr_metrics[metric].needs);
}

bool orr_budget_apply(const OrrBudget *budget, OrrComparison *comparison, GError **error)
{
    for (guint i = 0; i < budget->limits->len; i++) {
        const Limit *limit = limit_at(budget, i);
        OrrCheck check = {0};
        for (size_t run = 0; run < ORR_RUNS; run++)
            check.values[run] = limit->sql ? find_answer(comparison->stats[run], limit->sql)
                                           : comparison->metrics[orr_metric_find(limit->name)][run];
        const char *lacking = isnan(check.values[ORR_NEW])                       ? "NEW"
                              : limit->relative && isnan(check.values[ORR_BASE]) ? "BASE"
                                                                                 : NULL;
        if (lacking && limit->is_default)
            continue;
        if (lacking)
            return refuse_unmeasured(budget, limit, lacking, error);
        check.name = orr_text_printable(limit->name);
        check.limit = orr_text_printable(limit->text);
        check.text = isnan(check.values[ORR_BASE])
                         ? g_strdup(orr_metric_text(limit->name, check.values[ORR_NEW]).text)
                         : orr_change_text(limit->name, check.values);
        check.passed = holds(limit, check.values);
        g_array_append_val(comparison->checks, check);
    }
    return true;
}

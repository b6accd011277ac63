/* Each line is a word and then fields, with tabs between. A subject's line is followed by those of
 * its works, and "end" shows that the file is whole. */
#include "sim/analysis/compare/baseline.h"

#include "model/base/text.h"

#include <inttypes.h>
#include <math.h>
#include <stddef.h>
#include <string.h>

/* Raise it whenever the hash of a work's identity changes: old files would match nothing. */
#define VERSION G_STRINGIFY(ORR_FORMAT_VERSION)

#define MOST_FIELDS 9

/* The single values in a run's stats, besides its metrics. */
static const struct {
    const char *word;
    size_t offset;
    enum {
        NAME,
        COUNT,
        FLAG,
        NUMBER
    } type;
} values[] = {
    {"digest", offsetof(OrrRunStats, digest), NAME},
    {"devices", offsetof(OrrRunStats, devices), NAME},
    {"ranks", offsetof(OrrRunStats, ranks), COUNT},
    {"steps", offsetof(OrrRunStats, steps), COUNT},
    {"marked", offsetof(OrrRunStats, marked), FLAG},
    {"found", offsetof(OrrRunStats, found), FLAG},
    {"lone", offsetof(OrrRunStats, single_step), FLAG},
    {"simulated", offsetof(OrrRunStats, simulated), FLAG},
    {"python_stacks", offsetof(OrrRunStats, python_stacks), FLAG},
    {"steady_period_ns", offsetof(OrrRunStats, steady_period_ns), NUMBER},
    {"typical_period_ns", offsetof(OrrRunStats, typical.period_ns), NUMBER},
    {"typical_span_ns", offsetof(OrrRunStats, typical.span_ns), NUMBER},
    {"typical_overlap_ns", offsetof(OrrRunStats, typical.overlap_ns), NUMBER},
};

static void put_name(GString *out, const OrrRunStats *stats, OrrName name)
{
    g_autofree char *escaped = g_strescape(orr_names_text(stats->names, name), "\"");
    g_string_append_printf(out, "\t%s", escaped);
}

#define EXACT "%.17g"

static void put_number(GString *out, const char *format, double number)
{
    g_string_append_printf(out, "\t%s", isnan(number) ? "-" : orr_real(format, number).text);
}

static void put_values(GString *out, const OrrRunStats *stats)
{
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++) {
        const void *field = (const char *)stats + values[i].offset;
        g_string_append_printf(out, "\n%s", values[i].word);
        if (values[i].type == NAME)
            put_name(out, stats, *(const OrrName *)field);
        else if (values[i].type == NUMBER)
            put_number(out, EXACT, *(const double *)field);
        else
            put_number(out, EXACT,
                       values[i].type == FLAG ? *(const bool *)field
                                              : (double)*(const int64_t *)field);
    }
    for (OrrMetric metric = ORR_METRIC_PERIOD + 1; metric < ORR_METRIC_COUNT; metric++)
        put_number(g_string_append(g_string_append_c(out, '\n'), orr_metrics[metric].name), EXACT,
                   stats->metrics[metric]);
    for (guint i = 0; i < stats->answers->len; i++) {
        const OrrAnswer *answer = &g_array_index(stats->answers, OrrAnswer, i);
        put_name(g_string_append(out, "\nanswer"), stats, answer->sql);
        put_number(out, EXACT, answer->value);
    }
}

static void put_subject(GString *out, const OrrRunStats *stats, const OrrSubject *subject)
{
    g_string_append_printf(out, "\n%s\t%d", orr_subject_kinds[subject->kind].word, subject->rank);
    put_name(out, stats, subject->name);
    put_name(out, stats, subject->under);
    put_name(out, stats, subject->phase);
}

static void put_work(GString *out, const OrrWork *work)
{
    g_string_append_printf(out, "\n\t%d", work->counted);
    put_number(out, "%.6g", work->count);
    put_number(out, "%.9g", work->cost_ns);
    put_number(out, "%.2g", work->error);
    g_string_append_printf(out, "\t%016" PRIx64, work->identity.name);
    size_t known = ORR_TRAIT_COUNT;
    while (known && !work->identity.traits[known - 1])
        known--;
    for (size_t trait = 0; trait < known; trait++)
        g_string_append_printf(out, "\t%" PRIx64, work->identity.traits[trait]);
}

void orr_baseline_write(const OrrRunStats *stats, GString *out)
{
    g_string_append(out, ORR_BASELINE_MARK "\t" VERSION);
    put_values(out, stats);

    g_autofree OrrSortKey *order = g_new(OrrSortKey, stats->works->len);
    size_t count = 0;
    for (OrrId id = 1; id < stats->works->len; id++)
        if (orr_stats_work(stats, id)->count > 0)
            order[count++] = (OrrSortKey){orr_stats_work(stats, id)->subject, id, id};
    orr_sort_keys(order, count);
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || order[i].major != order[i - 1].major)
            put_subject(out, stats, orr_stats_subject(stats, (OrrId)order[i].major));
        put_work(out, orr_stats_work(stats, order[i].id));
    }
    g_string_append(out, "\nend\n");
}

static bool read_name(OrrRunStats *stats, const char *field, OrrName *out_name)
{
    size_t backslashes = 0;
    for (const char *at = field; *at; at++)
        backslashes = *at == '\\' ? backslashes + 1 : 0;
    if (backslashes % 2)
        return false;
    g_autofree char *text = g_strcompress(field);
    *out_name = orr_names_add(stats->names, *text ? text : NULL);
    return true;
}

static bool read_amount(const char *field, double *out_number)
{
    return orr_parse_number(field, out_number) && *out_number >= 0 &&
           *out_number <= (double)ORR_MAX_TIME;
}

static bool read_measure(const char *field, double *out_number)
{
    *out_number = NAN;
    return strcmp(field, "-") == 0 || read_amount(field, out_number);
}

static bool read_value(OrrRunStats *stats, size_t index, const char *text)
{
    void *field = (char *)stats + values[index].offset;
    double number = 0;
    if (values[index].type == NAME)
        return read_name(stats, text, field);
    if (values[index].type == NUMBER)
        return read_measure(text, field);
    if (!read_amount(text, &number))
        return false;
    if (values[index].type == FLAG)
        *(bool *)field = number > 0;
    else
        *(int64_t *)field = (int64_t)number;
    return true;
}

static bool read_subject(OrrRunStats *stats, OrrSubjectKind kind, char **fields)
{
    gint64 rank = 0;
    OrrSubject subject = {.kind = (uint8_t)kind};
    if (!g_ascii_string_to_signed(fields[0], 10, INT32_MIN, INT32_MAX, &rank, NULL) ||
        !read_name(stats, fields[1], &subject.name) ||
        !read_name(stats, fields[2], &subject.under) ||
        !read_name(stats, fields[3], &subject.phase))
        return false;
    subject.rank = (int32_t)rank;
    g_array_append_val(stats->subjects, subject);
    return true;
}

static bool read_work(OrrRunStats *stats, char **fields, guint count)
{
    OrrWork work = {.subject = stats->subjects->len - 1};
    if (count < 5 || count > 5 + ORR_TRAIT_COUNT || !work.subject ||
        !read_amount(fields[1], &work.count) || !read_amount(fields[2], &work.cost_ns) ||
        !read_amount(fields[3], &work.error) || work.count < 1 / (double)UINT32_MAX)
        return false;
    work.counted = strcmp(fields[0], "0") != 0;
    for (guint i = 4; i < count; i++) {
        guint64 key = 0;
        if (!g_ascii_string_to_unsigned(fields[i], 16, 0, UINT64_MAX, &key, NULL))
            return false;
        *(i == 4 ? &work.identity.name : &work.identity.traits[i - 5]) = key;
    }
    g_array_append_val(stats->works, work);
    return true;
}

static bool read_line(OrrRunStats *stats, const char *line)
{
    g_auto(GStrv) parts = g_strsplit(line, "\t", MOST_FIELDS + 1);
    if (!parts[0])
        return false;
    const char *word = parts[0];
    char **fields = parts + 1;
    guint count = g_strv_length(fields);
    if (!*word)
        return read_work(stats, fields, count);
    for (OrrSubjectKind kind = 0; kind < ORR_SUBJECT_KINDS; kind++)
        if (strcmp(word, orr_subject_kinds[kind].word) == 0)
            return count == 4 && read_subject(stats, kind, fields);
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        if (strcmp(word, values[i].word) == 0)
            return count == 1 && read_value(stats, i, fields[0]);
    OrrMetric metric = orr_metric_find(word);
    if (metric < ORR_METRIC_COUNT)
        return count == 1 && read_measure(fields[0], &stats->metrics[metric]);

    OrrAnswer answer = {0};
    return strcmp(word, "answer") == 0 && count == 2 && read_name(stats, fields[0], &answer.sql) &&
           orr_parse_number(fields[1], &answer.value) && g_array_append_val(stats->answers, answer);
}

/* Without periods, the default limit on the period could not be checked. */
static bool has_periods(const OrrRunStats *stats)
{
    return stats->steps == 0 || !isnan(stats->typical.period_ns + stats->typical.span_ns +
                                       (stats->pooled ? 0 : stats->steady_period_ns) +
                                       stats->metrics[ORR_METRIC_RECORDED_PERIOD] +
                                       stats->metrics[ORR_METRIC_RECORDED_SPAN]);
}

static OrrRunStats *refuse(const char *path, size_t line, const char *problem, GError **error)
{
    return ORR_FAIL_NULL(error, ORR_ERROR_INPUT,
                         "%s, line %zu: the baseline %s; make it again with --save-baseline", path,
                         line, problem);
}

OrrRunStats *orr_baseline_parse(const char *text, size_t length, const char *path, GError **error)
{
    g_autoptr(OrrRunStats) stats = orr_stats_new();
    size_t number = 0;
    for (const char *end = text + length; text < end;) {
        const char *newline = memchr(text, '\n', (size_t)(end - text));
        g_autofree char *line = g_strndup(text, (size_t)((newline ? newline : end) - text));
        line[strcspn(line, "\r")] = '\0'; /* a checkout may have added it */
        text = newline ? newline + 1 : end;
        if (++number == 1) {
            stats->pooled = strcmp(line, ORR_BASELINE_MARK "\t1") == 0;
            if (!stats->pooled && strcmp(line, ORR_BASELINE_MARK "\t" VERSION) != 0)
                return refuse(path, number, "is from another release", error);
        } else if (strcmp(line, "end") == 0 && text == end && has_periods(stats)) {
            if (stats->pooled)
                stats->steady_period_ns = stats->metrics[ORR_METRIC_RECORDED_PERIOD];
            return g_steal_pointer(&stats);
        } else if (!read_line(stats, line)) {
            return refuse(path, number, "is damaged", error);
        }
    }
    return refuse(path, number, "is cut short", error);
}

/* Parses a command's flags with GLib, and answers --help and mistakes in orrery's own words. */
#include "sim/cli/cli.h"

#include "model/base/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    HELP_INDENT = 26,
    HELP_COLUMNS = 100,
};

/* Goes on from HELP_INDENT, breaking lines between words. */
static void print_wrapped(const char *text)
{
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    size_t column = HELP_INDENT;
    for (char **word = words; *word; word++) {
        if (column > HELP_INDENT && column + 1 + strlen(*word) > HELP_COLUMNS) {
            printf("\n%*s", HELP_INDENT, "");
            column = HELP_INDENT;
        }
        printf(" %s", *word);
        column += 1 + strlen(*word);
    }
    putchar('\n');
}

static void print_flag(const GOptionEntry *entry)
{
    g_autoptr(GString) flag = g_string_new("      ");
    if (entry->short_name)
        g_string_printf(flag, "  -%c, ", entry->short_name);
    g_string_append_printf(flag, "--%s", entry->long_name);
    if (entry->arg_description)
        g_string_append_printf(flag, " %s", entry->arg_description);
    if (flag->len < HELP_INDENT)
        printf("%-*s", HELP_INDENT, flag->str);
    else
        printf("%s\n%*s", flag->str, HELP_INDENT, "");
    print_wrapped(entry->description ? entry->description : "");
}

static void print_help(const OrrCliCommand *command, const GArray *entries)
{
    printf("Usage: orrery %s%s%s\n\n%s\n\nFlags:\n", command->name, *command->arguments ? " " : "",
           command->arguments, command->summary);
    for (guint i = 0; i < entries->len; i++)
        print_flag(&g_array_index(entries, GOptionEntry, i));
    printf("\nExamples:\n%s", command->examples);
}

/* `name` is "-o" or "--output". */
static const GOptionEntry *find_flag(const GArray *entries, const char *name, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < entries->len; i++) {
        const GOptionEntry *entry = &g_array_index(entries, GOptionEntry, i);
        g_ptr_array_add(names, g_strconcat("--", entry->long_name, NULL));
        if (strcmp(name, names->pdata[i]) == 0 || (name[1] == entry->short_name && !name[2]))
            return entry;
    }
    g_autofree char *nearest =
        orr_text_nearest(name, (const char *const *)names->pdata, names->len, 1);
    orr_fail(error, ORR_ERROR_USAGE, "unknown flag '%s'; did you mean %s?", name, nearest);
    return NULL;
}

/* "-" is stdin, and "-- " opens a comment in SQL. */
static bool is_flag(const char *word)
{
    return word[0] == '-' && word[1] && !(word[1] == '-' && g_ascii_isspace(word[2]));
}

/* Sorts the words into flags, with their values, and arguments. GLib would neither suggest a flag
 * nor let an argument start with a dash. */
static bool sort_words(char **word, const GArray *entries, GPtrArray *flags, GPtrArray *arguments,
                       GError **error)
{
    for (bool ended = false; *word; word++) {
        if (ended || !is_flag(*word)) {
            g_ptr_array_add(arguments, g_strdup(*word));
            continue;
        }
        ended = strcmp(*word, "--") == 0;
        if (ended)
            continue;
        g_autofree char *name = g_strndup(*word, strcspn(*word, (*word)[1] == '-' ? "=" : ""));
        const GOptionEntry *entry = find_flag(entries, name, error);
        if (!entry)
            return false;
        bool takes_value = entry->arg != G_OPTION_ARG_NONE;
        bool has_value = (*word)[strlen(name)] == '=';
        if (has_value && !takes_value)
            return orr_fail(error, ORR_ERROR_USAGE, "%s takes no value", name);
        g_ptr_array_add(flags, *word);
        if (takes_value && !has_value) {
            if (!*++word)
                return orr_fail(error, ORR_ERROR_USAGE, "%s needs its %s", name,
                                entry->arg_description);
            g_ptr_array_add(flags, *word);
        }
    }
    return true;
}

static char **parse(int argc, char **argv, const GArray *entries, GError **error)
{
    g_autoptr(GPtrArray) flags = g_ptr_array_sized_new((guint)argc);
    g_autoptr(GPtrArray) arguments = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(flags, argv[0]);
    if (!sort_words(argv + 1, entries, flags, arguments, error))
        return NULL;

    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_help_enabled(context, FALSE);
    g_option_context_add_main_entries(context, (const GOptionEntry *)(void *)entries->data, NULL);
    int count = (int)flags->len;
    char **words = (char **)flags->pdata;
    if (!g_option_context_parse(context, &count, &words, error))
        return NULL;
    g_ptr_array_add(arguments, NULL);
    return (char **)g_ptr_array_steal(arguments, NULL);
}

char **orr_cli_parse(const OrrCliCommand *command, int argc, char **argv,
                     const GOptionEntry *const *tables, guint least, guint most, GError **error)
{
    gboolean help = FALSE;
    GOptionEntry help_entry = {"help", 'h', 0, G_OPTION_ARG_NONE, &help, "Show this help", NULL};
    g_autoptr(GArray) entries = g_array_new(TRUE, TRUE, sizeof(GOptionEntry));
    for (; tables && *tables; tables++)
        for (const GOptionEntry *entry = *tables; entry->long_name; entry++)
            g_array_append_vals(entries, entry, 1);
    g_array_append_val(entries, help_entry);

    g_autoptr(GError) problem = NULL;
    g_auto(GStrv) arguments = parse(argc, argv, entries, &problem);
    if (help) {
        print_help(command, entries);
        exit((int)orr_cli_finish(true, NULL));
    }
    if (arguments && g_strv_length(arguments) < least)
        orr_fail(&problem, ORR_ERROR_USAGE, "too few arguments");
    else if (arguments && g_strv_length(arguments) > most)
        orr_fail(&problem, ORR_ERROR_USAGE, "unexpected argument '%s'", arguments[most]);
    if (!problem)
        return g_steal_pointer(&arguments);
    orr_fail(error, ORR_ERROR_USAGE, "%s\nusage: orrery %s %s\nsee 'orrery %s --help'",
             problem->message, command->name, command->arguments, command->name);
    return NULL;
}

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

    g_auto(GStrv) lines = g_strsplit(command->examples, "\n", -1);
    if (!g_str_has_prefix(command->examples, "Examples:"))
        printf("\nExamples:");
    putchar('\n');
    for (char **line = lines; *line && (**line || line[1]); line++)
        puts(*line);
}

/* GLib would take "--" and a mistyped flag for arguments, so they are found here first. Returns
 * where the flags end, or -1. */
static int check_flags(int argc, char **argv, const GArray *entries, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < entries->len; i++) {
        GOptionEntry *entry = &g_array_index(entries, GOptionEntry, i);
        g_ptr_array_add(names, g_strconcat("--", entry->long_name, NULL));
        g_hash_table_insert(by_name, g_strconcat("--", entry->long_name, NULL), entry);
        if (entry->short_name)
            g_hash_table_insert(by_name, g_strdup_printf("-%c", entry->short_name), entry);
    }

    int i = 1;
    for (; i < argc && strcmp(argv[i], "--") != 0; i++) {
        if (argv[i][0] != '-' || argv[i][1] == '\0')
            continue;
        g_autofree char *name = g_strndup(argv[i], strcspn(argv[i], argv[i][1] == '-' ? "=" : ""));
        const GOptionEntry *entry = g_hash_table_lookup(by_name, name);
        if (!entry) {
            g_autofree char *nearest =
                orr_text_nearest(name, (const char *const *)names->pdata, names->len, 1);
            orr_fail(error, ORR_ERROR_USAGE, "unknown flag '%s'; did you mean %s?", name, nearest);
            return -1;
        }
        bool takes_value =
            entry->arg != G_OPTION_ARG_NONE && !(entry->flags & G_OPTION_FLAG_NO_ARG);
        bool has_value = argv[i][strlen(name)] == '=';
        if (has_value && !takes_value) {
            orr_fail(error, ORR_ERROR_USAGE, "%s takes no value", name);
            return -1;
        }
        i += takes_value && !has_value;
    }
    return MIN(i, argc);
}

static char **parse(int argc, char **argv, const GArray *entries, GError **error)
{
    int flags_end = check_flags(argc, argv, entries, error);
    if (flags_end < 0)
        return NULL;
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_help_enabled(context, FALSE);
    g_option_context_add_main_entries(context, (const GOptionEntry *)(void *)entries->data, NULL);
    g_autofree char **words = g_new0(char *, (size_t)flags_end + 1);
    memcpy(words, argv, (size_t)flags_end * sizeof *words);
    int left = flags_end;
    if (!g_option_context_parse(context, &left, &words, error))
        return NULL;

    GPtrArray *arguments = g_ptr_array_new();
    for (int i = 1; i < left; i++)
        g_ptr_array_add(arguments, g_strdup(words[i]));
    for (int i = flags_end + 1; i < argc; i++)
        g_ptr_array_add(arguments, g_strdup(argv[i]));
    g_ptr_array_add(arguments, NULL);
    return (char **)g_ptr_array_free(arguments, FALSE);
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

/* Writes through zlib, which can also leave the bytes as they are, to a hidden file that is renamed
 * at the end. */
#include "traces/output/output.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

struct OrrOutput {
    char *path;
    char *temporary; /* NULL for a device or a pipe, which cannot be replaced */
    gzFile file;
    int failure; /* errno */
};

static bool may_replace(const char *path, const char *mark)
{
    gzFile file = gzopen(path, "rb");
    if (!file)
        return errno == ENOENT;
    g_autofree char *head = g_malloc0(strlen(mark) + 1);
    int size = gzread(file, head, (unsigned)strlen(mark));
    gzclose(file);
    return size == 0 || strcmp(head, mark) == 0;
}

static bool fail_to_write(const char *path, int code, GError **error)
{
    return orr_fail(error, ORR_ERROR_IO, "cannot write %s: %s", path, g_strerror(code));
}

static int open_temporary(OrrOutput *output)
{
    g_autofree char *folder = g_path_get_dirname(output->path);
    g_autofree char *name = g_build_filename(folder, ".orrery-XXXXXX", NULL);
    int descriptor = g_mkstemp_full(name, O_WRONLY | O_CLOEXEC, 0666);
    if (descriptor >= 0)
        output->temporary = g_steal_pointer(&name);
    return descriptor;
}

OrrOutput *orr_output_open(const char *path, const char *kind, const char *mark, GError **error)
{
    g_autoptr(OrrOutput) output = g_new0(OrrOutput, 1);
    char *real = realpath(path, NULL); /* so that a link stays one */
    output->path = real ? real : g_strdup(path);
    int descriptor;
    if (strcmp(path, "-") == 0) {
        descriptor = dup(STDOUT_FILENO);
    } else if (g_file_test(path, G_FILE_TEST_EXISTS) &&
               !g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        descriptor = open(path, O_WRONLY | O_CLOEXEC);
    } else if (may_replace(path, mark)) {
        descriptor = open_temporary(output);
    } else {
        orr_fail(error, ORR_ERROR_USAGE,
                 "%s exists and is not %s, so it will not be overwritten: choose another "
                 "name, or remove it",
                 path, kind);
        return NULL;
    }
    if (descriptor >= 0)
        output->file = gzdopen(descriptor, g_str_has_suffix(path, ".gz") ? "wb3" : "wbT");
    if (!output->file) {
        fail_to_write(path, errno, error);
        return NULL;
    }
    return g_steal_pointer(&output);
}

void orr_output_free(OrrOutput *output)
{
    if (!output)
        return;
    if (output->file)
        gzclose(output->file);
    if (output->temporary)
        g_unlink(output->temporary);
    g_free(output->temporary);
    g_free(output->path);
    g_free(output);
}

void orr_output_drain(OrrOutput *output, GString *text)
{
    if (!output->failure && gzfwrite(text->str, 1, text->len, output->file) < text->len)
        output->failure = errno ? errno : EIO;
    g_string_truncate(text, 0);
}

bool orr_output_finish(OrrOutput *output, GError **error)
{
    if (gzclose(g_steal_pointer(&output->file)) != Z_OK && !output->failure)
        output->failure = errno ? errno : EIO;
    if (!output->failure && output->temporary && g_rename(output->temporary, output->path) != 0)
        output->failure = errno;
    if (output->failure)
        return fail_to_write(output->path, output->failure, error);
    g_clear_pointer(&output->temporary, g_free);
    return true;
}

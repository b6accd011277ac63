/* A test's folder, its files, and the strings that it keeps. */
#include "tests/support/folder.h"

#include "tests/support/test.h"

#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

static char *root;
static GPtrArray *kept;

void test_folders_create(void)
{
    root = g_dir_make_tmp("orrery-tests-XXXXXX", NULL);
    if (!root)
        g_error("cannot make a temporary folder");
}

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
                        int type G_GNUC_UNUSED, struct FTW *walk G_GNUC_UNUSED)
{
    return remove(path);
}

void test_folders_remove(void)
{
    nftw(root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    g_clear_pointer(&root, g_free);
}

void test_folder_enter(void)
{
    kept = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *folder = g_build_filename(root, "XXXXXX", NULL);
    ck_assert(g_mkdtemp(folder) && chdir(folder) == 0);
}

void test_folder_leave(void)
{
    g_clear_pointer(&kept, g_ptr_array_unref);
}

const char *test_keep(char *text)
{
    g_ptr_array_add(kept, text);
    return text;
}

const char *test_write(const char *name, const char *text)
{
    FILE *file = fopen(name, "we");
    ck_assert_msg(file && fputs(text, file) != EOF && fclose(file) == 0, "cannot write %s", name);
    return name;
}

const char *test_read(const char *path)
{
    char *text = NULL;
    ck_assert_msg(g_file_get_contents(path, &text, NULL, NULL), "cannot read %s", path);
    return test_keep(text);
}

const char *test_source_path(const char *path)
{
    return test_keep(g_build_filename(TEST_SOURCE_DIR, path, NULL));
}

const char *test_build_path(const char *path)
{
    return test_keep(g_build_filename(TEST_BUILD_DIR, path, NULL));
}

const char *test_shared_path(const char *path)
{
    const char *folder = g_getenv("ORRERY_SHARED");
    const char *full =
        test_keep(g_build_filename(folder ? folder : test_source_path("../shared"), path, NULL));
    if (g_file_test(full, G_FILE_TEST_EXISTS))
        return full;
    (void)fprintf(stderr, "SKIPPED %s: no outside recording %s\n", tcase_name(), path);
    return NULL;
}

/* A copy of SQLite's default VFS in which one name stands for the draft. */
#include "traces/store/vfs.h"

#include <string.h>
#include <unistd.h>

struct OrrVfs {
    sqlite3_vfs base;
    sqlite3_vfs *system; /* for the temporary files of large queries */
    char name[32];
    OrrDraft *draft;
};

typedef struct {
    sqlite3_file base;
    OrrDraft *draft;
} File;

static OrrDraft *draft_of(sqlite3_file *file)
{
    return ((File *)file)->draft;
}

static int file_read(sqlite3_file *file, void *bytes, int size, sqlite3_int64 offset)
{
    if (orr_draft_read(draft_of(file), bytes, (size_t)size, offset))
        return SQLITE_OK;
    return orr_draft_errno(draft_of(file)) ? SQLITE_IOERR_READ : SQLITE_IOERR_SHORT_READ;
}

static int file_write(sqlite3_file *file, const void *bytes, int size, sqlite3_int64 offset)
{
    return orr_draft_write(draft_of(file), bytes, (size_t)size, offset) ? SQLITE_OK
                                                                        : SQLITE_IOERR_WRITE;
}

static int file_truncate(sqlite3_file *file, sqlite3_int64 size)
{
    return orr_draft_resize(draft_of(file), size) ? SQLITE_OK : SQLITE_IOERR_TRUNCATE;
}

static int file_size(sqlite3_file *file, sqlite3_int64 *out_size)
{
    *out_size = lseek(orr_draft_descriptor(draft_of(file)), 0, SEEK_END);
    return *out_size >= 0 ? SQLITE_OK : SQLITE_IOERR_FSTAT;
}

/* Nobody else can see the file, so there is nothing to lock, and nothing to sync. */
static int file_nothing(sqlite3_file *file G_GNUC_UNUSED)
{
    return SQLITE_OK;
}

static int file_accept(sqlite3_file *file G_GNUC_UNUSED, int level G_GNUC_UNUSED)
{
    return SQLITE_OK;
}

static int file_control(sqlite3_file *file G_GNUC_UNUSED, int operation G_GNUC_UNUSED,
                        void *argument G_GNUC_UNUSED)
{
    return SQLITE_NOTFOUND;
}

static const sqlite3_io_methods file_methods = {
    .iVersion = 1,
    .xClose = file_nothing,
    .xRead = file_read,
    .xWrite = file_write,
    .xTruncate = file_truncate,
    .xSync = file_accept,
    .xFileSize = file_size,
    .xLock = file_accept,
    .xUnlock = file_accept,
    .xFileControl = file_control,
    .xSectorSize = file_nothing,
    .xDeviceCharacteristics = file_nothing,
};

static int vfs_open(sqlite3_vfs *base, const char *name, sqlite3_file *file, int flags,
                    int *out_flags)
{
    OrrVfs *vfs = (OrrVfs *)base;
    if (!(flags & SQLITE_OPEN_MAIN_DB) || strcmp(name, orr_draft_target(vfs->draft)) != 0)
        return vfs->system->xOpen(vfs->system, name, file, flags, out_flags);
    *(File *)file = (File){{&file_methods}, vfs->draft};
    if (out_flags)
        *out_flags = flags;
    return SQLITE_OK;
}

/* A journal beside the target is the previous database's, so the draft must not see it. */
static int vfs_access(sqlite3_vfs *vfs G_GNUC_UNUSED, const char *name G_GNUC_UNUSED,
                      int flags G_GNUC_UNUSED, int *out_exists)
{
    *out_exists = 0;
    return SQLITE_OK;
}

static int vfs_full_name(sqlite3_vfs *vfs G_GNUC_UNUSED, const char *name, int size, char *out_name)
{
    return g_strlcpy(out_name, name, (size_t)size) < (size_t)size ? SQLITE_OK : SQLITE_CANTOPEN;
}

OrrVfs *orr_vfs_new(OrrDraft *draft)
{
    OrrVfs *vfs = g_new(OrrVfs, 1);
    *vfs = (OrrVfs){.draft = draft};
    return vfs;
}

void orr_vfs_free(OrrVfs *vfs)
{
    if (vfs && vfs->system)
        sqlite3_vfs_unregister(&vfs->base);
    g_free(vfs);
}

int orr_vfs_connect(OrrVfs *vfs, sqlite3 **out_database)
{
    vfs->system = sqlite3_vfs_find(NULL);
    if (!vfs->system)
        return SQLITE_NOMEM;
    g_snprintf(vfs->name, sizeof vfs->name, "draft-%p", (void *)vfs);
    vfs->base = *vfs->system;
    vfs->base.zName = vfs->name;
    vfs->base.szOsFile = MAX(vfs->base.szOsFile, (int)sizeof(File));
    vfs->base.xOpen = vfs_open;
    vfs->base.xAccess = vfs_access;
    vfs->base.xFullPathname = vfs_full_name;
    sqlite3_vfs_register(&vfs->base, false);
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_URI;
    return sqlite3_open_v2(orr_draft_target(vfs->draft), out_database, flags, vfs->name);
}

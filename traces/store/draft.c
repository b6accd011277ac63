/* The nameless file, and the small VFS through which SQLite reaches it: SQLite's own opens only
 * names. */
#include "traces/store/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct OrrDraft {
    sqlite3_vfs vfs;
    sqlite3_vfs *system_vfs; /* for the temporary files of large queries */
    char vfs_name[32];
    char *path; /* as the user gave it */
    char *target;
    char *temporary; /* its name until it is published, if it has one */
    int descriptor;
    int failure; /* errno */
};

typedef struct {
    sqlite3_file base;
    OrrDraft *draft;
} File;

bool orr_draft_read(OrrDraft *draft, void *bytes, size_t size, int64_t offset)
{
    ssize_t done = pread(draft->descriptor, bytes, size, offset);
    if (done < 0)
        draft->failure = errno;
    else
        memset((char *)bytes + done, 0, size - (size_t)done);
    return done == (ssize_t)size;
}

bool orr_draft_write(OrrDraft *draft, const void *bytes, size_t size, int64_t offset)
{
    for (size_t done = 0; done < size && !draft->failure;) {
        ssize_t more = pwrite(draft->descriptor, (const char *)bytes + done, size - done,
                              offset + (int64_t)done);
        if (more >= 0)
            done += (size_t)more;
        else if (errno != EINTR)
            draft->failure = errno;
    }
    return !draft->failure;
}

static OrrDraft *draft_of(sqlite3_file *file)
{
    return ((File *)file)->draft;
}

static int fail_io(sqlite3_file *file)
{
    draft_of(file)->failure = errno;
    return SQLITE_IOERR;
}

static int file_read(sqlite3_file *file, void *bytes, int size, sqlite3_int64 offset)
{
    if (orr_draft_read(draft_of(file), bytes, (size_t)size, offset))
        return SQLITE_OK;
    return draft_of(file)->failure ? SQLITE_IOERR_READ : SQLITE_IOERR_SHORT_READ;
}

static int file_write(sqlite3_file *file, const void *bytes, int size, sqlite3_int64 offset)
{
    return orr_draft_write(draft_of(file), bytes, (size_t)size, offset) ? SQLITE_OK
                                                                        : SQLITE_IOERR_WRITE;
}

static int file_truncate(sqlite3_file *file, sqlite3_int64 size)
{
    return ftruncate(draft_of(file)->descriptor, size) == 0 ? SQLITE_OK : fail_io(file);
}

static int file_size(sqlite3_file *file, sqlite3_int64 *out_size)
{
    *out_size = lseek(draft_of(file)->descriptor, 0, SEEK_END);
    return *out_size >= 0 ? SQLITE_OK : fail_io(file);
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

static int vfs_open(sqlite3_vfs *vfs, const char *name, sqlite3_file *file, int flags,
                    int *out_flags)
{
    OrrDraft *draft = (OrrDraft *)vfs;
    if (!(flags & SQLITE_OPEN_MAIN_DB) || strcmp(name, draft->target) != 0)
        return draft->system_vfs->xOpen(draft->system_vfs, name, file, flags, out_flags);
    *(File *)file = (File){{&file_methods}, draft};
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

int orr_draft_connect(OrrDraft *draft, sqlite3 **out_database)
{
    draft->system_vfs = sqlite3_vfs_find(NULL);
    if (!draft->system_vfs)
        return SQLITE_NOMEM;
    g_snprintf(draft->vfs_name, sizeof draft->vfs_name, "draft-%p", (void *)draft);
    draft->vfs = *draft->system_vfs;
    draft->vfs.zName = draft->vfs_name;
    draft->vfs.szOsFile = MAX(draft->vfs.szOsFile, (int)sizeof(File));
    draft->vfs.xOpen = vfs_open;
    draft->vfs.xAccess = vfs_access;
    draft->vfs.xFullPathname = vfs_full_name;
    sqlite3_vfs_register(&draft->vfs, false);
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_URI;
    return sqlite3_open_v2(draft->target, out_database, flags, draft->vfs_name);
}

static bool fail_system(const OrrDraft *draft, GError **error)
{
    return orr_fail(error, ORR_ERROR_IO, "cannot write %s: %s", draft->path, g_strerror(errno));
}

/* By its header alone, so that a damaged run database can be replaced too. */
static bool is_run_file(const char *path)
{
    struct {
        char magic[68];
        uint32_t application_id;
    } header;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    ssize_t size = read(descriptor, &header, sizeof header);
    close(descriptor);
    return size == sizeof header && memcmp(header.magic, "SQLite format 3", 16) == 0 &&
           GUINT32_FROM_BE(header.application_id) == ORR_APPLICATION_ID;
}

static bool check_target(const OrrDraft *draft, GError **error)
{
    struct stat status;
    if (lstat(draft->target, &status) != 0)
        return errno == ENOENT || fail_system(draft, error);
    if (!S_ISREG(status.st_mode) || !is_run_file(draft->target))
        return orr_fail(error, ORR_ERROR_USAGE,
                        "%s exists and is not a run database, so it will not be overwritten: "
                        "choose another name, or remove it",
                        draft->path);
    return access(draft->target, W_OK) == 0 || fail_system(draft, error);
}

static int open_nameless(const char *folder G_GNUC_UNUSED)
{
#ifdef O_TMPFILE
    if (access("/proc/self/fd", X_OK) == 0) /* the only way to name it later */
        return open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
#endif
    return -1;
}

static bool is_named(int descriptor, const char *name)
{
    struct stat file;
    struct stat named;
    return fstat(descriptor, &file) == 0 && lstat(name, &named) == 0 &&
           file.st_dev == named.st_dev && file.st_ino == named.st_ino;
}

/* A draft is locked for as long as its writer lives, so one that can be locked was left by a kill.
 */
static void remove_if_abandoned(const char *name)
{
    int descriptor = open(name, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (descriptor < 0)
        return;
    if (flock(descriptor, LOCK_EX | LOCK_NB) == 0 && is_named(descriptor, name))
        unlink(name);
    close(descriptor);
}

/* Each fails with EEXIST if the name is somebody else's. */
static bool create_as(OrrDraft *draft, const char *name)
{
    draft->descriptor = open(name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (draft->descriptor < 0)
        return false;
    flock(draft->descriptor, LOCK_EX);
    if (is_named(draft->descriptor, name))
        return true;
    close(draft->descriptor); /* it was taken for abandoned before it was locked */
    draft->descriptor = -1;
    errno = EEXIST;
    return false;
}

static bool link_as(OrrDraft *draft, const char *name)
{
    g_autofree char *self = g_strdup_printf("/proc/self/fd/%d", draft->descriptor);
    flock(draft->descriptor, LOCK_EX);
    return linkat(AT_FDCWD, self, AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
}

/* Gives the draft a hidden name beside its target, creating the file if there is none yet. */
static bool take_temporary_name(OrrDraft *draft)
{
    g_autofree char *folder = g_path_get_dirname(draft->target);
    for (unsigned number = 0; !draft->temporary; number++) {
        g_autofree char *name = g_strdup_printf("%s/.orrery-draft-%u", folder, number);
        remove_if_abandoned(name);
        if ((draft->descriptor < 0 ? create_as : link_as)(draft, name))
            draft->temporary = g_steal_pointer(&name);
        else if (errno != EEXIST)
            return false;
    }
    return true;
}

static char *resolve(const char *path)
{
    char *real = realpath(path, NULL);
    if (real || g_path_is_absolute(path))
        return real ? real : g_strdup(path);
    g_autofree char *here = g_get_current_dir();
    return g_build_filename(here, path, NULL);
}

OrrDraft *orr_draft_new(const char *path, GError **error)
{
    OrrDraft *draft = g_new0(OrrDraft, 1);
    draft->path = g_strdup(path);
    draft->target = resolve(path);
    draft->descriptor = -1;
    if (check_target(draft, error)) {
        g_autofree char *folder = g_path_get_dirname(draft->target);
        draft->descriptor = open_nameless(folder);
        if (draft->descriptor >= 0 || take_temporary_name(draft))
            return draft;
        fail_system(draft, error);
    }
    orr_draft_free(draft);
    return NULL;
}

OrrDraft *orr_draft_new_in_memory(void)
{
#ifdef MFD_CLOEXEC
    int descriptor = memfd_create("orrery", MFD_CLOEXEC);
#else
    int descriptor = -1;
#endif
    if (descriptor < 0)
        return NULL;
    OrrDraft *draft = g_new0(OrrDraft, 1);
    draft->target = g_strdup("/orrery in memory");
    draft->descriptor = descriptor;
    return draft;
}

void orr_draft_free(OrrDraft *draft)
{
    if (!draft)
        return;
    if (draft->system_vfs)
        sqlite3_vfs_unregister(&draft->vfs);
    if (draft->temporary)
        unlink(draft->temporary);
    if (draft->descriptor >= 0)
        close(draft->descriptor);
    g_free(draft->temporary);
    g_free(draft->target);
    g_free(draft->path);
    g_free(draft);
}

bool orr_draft_publish(OrrDraft *draft, GError **error)
{
    if (!check_target(draft, error))
        return false;

    /* SQLite would apply a crashed predecessor's journal to the new file, and ruin it. */
    static const char *const journals[] = {"-journal", "-wal", "-shm"};
    for (size_t i = 0; i < G_N_ELEMENTS(journals); i++) {
        g_autofree char *journal = g_strconcat(draft->target, journals[i], NULL);
        unlink(journal);
    }
    /* A link cannot replace a file, so only then is a second name needed for a moment. */
    if (draft->temporary || !link_as(draft, draft->target)) {
        if (!take_temporary_name(draft) || rename(draft->temporary, draft->target) != 0)
            return fail_system(draft, error);
        g_clear_pointer(&draft->temporary, g_free);
    }
    flock(draft->descriptor, LOCK_UN);
    return true;
}

int orr_draft_errno(const OrrDraft *draft)
{
    return draft->failure;
}

const char *orr_draft_target(const OrrDraft *draft)
{
    return draft->target;
}

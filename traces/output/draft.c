/* Makes the nameless file, checks what it would replace, and gives it its name. */
#include "traces/output/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

struct OrrDraft {
    OrrFileKind kind;
    char *path; /* as the user gave it */
    char *target;
    char *temporary; /* its name until it is published, if it has one */
    int descriptor;
    int failure; /* errno */
};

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

bool orr_draft_resize(OrrDraft *draft, int64_t size)
{
    if (!draft->failure && ftruncate(draft->descriptor, size) != 0)
        draft->failure = errno;
    return !draft->failure;
}

static bool fail_system(const OrrDraft *draft, GError **error)
{
    return orr_fail(error, ORR_ERROR_IO, "cannot write %s: %s", draft->path, g_strerror(errno));
}

static bool is_of_kind(const char *path, const OrrFileKind *kind)
{
    char head[128] = "";
    gzFile file = gzopen(path, "rbe");
    if (!file)
        return false;
    bool matches = gzread(file, head, sizeof head - 1) > 0;
    gzclose(file);
    for (size_t i = 0; i < G_N_ELEMENTS(kind->marks) && kind->marks[i].text; i++)
        matches = matches && g_str_has_prefix(head + kind->marks[i].offset, kind->marks[i].text);
    return matches;
}

static bool check_target(const OrrDraft *draft, GError **error)
{
    struct stat status;
    if (lstat(draft->target, &status) != 0)
        return errno == ENOENT || fail_system(draft, error);
    bool regular = S_ISREG(status.st_mode);
    if (!regular || (status.st_size > 0 && !is_of_kind(draft->target, &draft->kind)))
        return orr_fail(error, ORR_ERROR_USAGE,
                        "%s exists and is not %s, so it will not be overwritten: %s", draft->path,
                        draft->kind.name,
                        regular ? "choose another name, or remove it" : "name a regular file");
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

OrrDraft *orr_draft_new(const char *path, const OrrFileKind *kind, GError **error)
{
    if (!*path) {
        orr_fail(error, ORR_ERROR_USAGE, "cannot write %s: its name is empty", kind->name);
        return NULL;
    }
    OrrDraft *draft = g_new0(OrrDraft, 1);
    draft->kind = *kind;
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

    for (size_t i = 0; i < G_N_ELEMENTS(draft->kind.sidecars) && draft->kind.sidecars[i]; i++) {
        g_autofree char *sidecar = g_strconcat(draft->target, draft->kind.sidecars[i], NULL);
        unlink(sidecar);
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

int orr_draft_descriptor(const OrrDraft *draft)
{
    return draft->descriptor;
}

const char *orr_draft_target(const OrrDraft *draft)
{
    return draft->target;
}

/* A file that others wrote is opened read-only, with its triggers and schema untrusted. */
#include "traces/store/database.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* Where the header says that the file uses a write-ahead log. */
#define WRITE_VERSION_OFFSET 18
#define WRITE_VERSION_WAL 2

/* A URI makes a file read-only. The flag for that would also bar temporary files from being
 * attached. */
#define OPEN_FLAGS (SQLITE_OPEN_READWRITE | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX)

static bool has_sidecar(const char *path, const char *suffix)
{
    g_autofree char *real = realpath(path, NULL);
    g_autofree char *sidecar = g_strconcat(real ? real : path, suffix, NULL);
    return g_file_test(sidecar, G_FILE_TEST_EXISTS);
}

static bool uses_log(const char *path)
{
    char version = 0;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return false;
    ssize_t size = pread(descriptor, &version, 1, WRITE_VERSION_OFFSET);
    close(descriptor);
    return size == 1 && version == WRITE_VERSION_WAL;
}

char *orr_database_uri(const char *path)
{
    /* Even a reader creates or rewrites the files of a write-ahead log, unless told otherwise. */
    const char *option = "";
    if (has_sidecar(path, "-wal"))
        option = has_sidecar(path, "-shm") ? "&readonly_shm=1" : "";
    else if (uses_log(path))
        option = "&immutable=1";
    /* The VFS is named, as an attached file would else go without locks, as a draft does. */
    g_autofree char *escaped = g_uri_escape_string(path, "/", FALSE);
    return g_strconcat(g_path_is_absolute(path) ? "file://" : "file:./", escaped,
                       "?mode=ro&vfs=", sqlite3_vfs_find(NULL)->zName, option, NULL);
}

static int configure(sqlite3 *database)
{
    sqlite3_db_config(database, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(database, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_db_config(database, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    sqlite3_db_config(database, SQLITE_DBCONFIG_DQS_DML, 0, NULL);
    sqlite3_busy_timeout(database, ORR_BUSY_TIMEOUT_MS);
    /* Reading the schema tells whether it is a database at all. */
    return sqlite3_exec(database,
                        "PRAGMA cell_size_check = ON; SELECT 1 FROM sqlite_master LIMIT 1", NULL,
                        NULL, NULL);
}

sqlite3 *orr_database_open(const char *path, GError **error)
{
    if (access(path, R_OK) != 0)
        return ORR_FAIL_NULL(error, ORR_ERROR_IO, "cannot read %s: %s", path, g_strerror(errno));
    g_autofree char *uri = orr_database_uri(path);
    g_autoptr(sqlite3) database = NULL;
    if (sqlite3_open_v2(uri, &database, OPEN_FLAGS, NULL) == SQLITE_OK &&
        configure(database) == SQLITE_OK)
        return g_steal_pointer(&database);
    return ORR_FAIL_NULL(
        error, ORR_ERROR_INPUT,
        "%s cannot be read as an SQLite database (%s): if it was cut short or damaged, copy "
        "or make it again",
        path, sqlite3_errmsg(database));
}

sqlite3 *orr_database_open_scratch(void)
{
    sqlite3 *database = NULL;
    sqlite3_open_v2("", &database, OPEN_FLAGS, NULL);
    configure(database);
    return database;
}

sqlite3_stmt *orr_database_prepare(sqlite3 *database, const char *sql)
{
    sqlite3_stmt *statement = NULL;
    sqlite3_prepare_v2(database, sql, -1, &statement, NULL);
    return statement;
}

int64_t orr_database_integer(sqlite3 *database, const char *sql)
{
    g_autoptr(sqlite3_stmt) statement = orr_database_prepare(database, sql);
    return sqlite3_step(statement) == SQLITE_ROW ? sqlite3_column_int64(statement, 0) : 0;
}

char *orr_database_text(sqlite3 *database, const char *sql)
{
    g_autoptr(sqlite3_stmt) statement = orr_database_prepare(database, sql);
    return sqlite3_step(statement) == SQLITE_ROW
               ? g_strdup((const char *)sqlite3_column_text(statement, 0))
               : NULL;
}

bool orr_database_has_table(sqlite3 *database, const char *table)
{
    return sqlite3_table_column_metadata(database, "main", table, "id", NULL, NULL, NULL, NULL,
                                         NULL) == SQLITE_OK;
}

bool orr_database_is_run(sqlite3 *database)
{
    return orr_database_integer(database, "PRAGMA application_id") == ORR_APPLICATION_ID;
}

int orr_database_version(sqlite3 *database, const char *path, GError **error)
{
    int version = (int)orr_database_integer(database, "PRAGMA user_version");
    if (!orr_database_is_run(database) || version < 1)
        return orr_fail(error, ORR_ERROR_INPUT,
                        "%s is not a run database: make one with `orrery replay INPUT -o RUN.db`",
                        path);
    if (version > ORR_FORMAT_VERSION)
        return orr_fail(error, ORR_ERROR_INPUT,
                        "%s is a run database of format version %d, and this orrery reads up to "
                        "version %d: use a newer orrery",
                        path, version, ORR_FORMAT_VERSION);
    return version;
}

/* Table B-trees, built from the leaves up, as SQLite's "Database File Format" lays them out. */
#include "traces/store/packer.h"

#include "model/rows/cell.h"

#include <string.h>

enum {
    /* Places in the file's header. */
    FILE_HEADER_BYTES = 100,
    PAGE_SIZE_AT = 16,
    RESERVED_BYTES_AT = 20,
    CHANGE_COUNTER_AT = 24,
    PAGE_COUNT_AT = 28,
    VACUUM_ROOT_AT = 52,
    VALID_FOR_CHANGE_AT = 92,

    /* A page's first byte, and places in its header, which the cells' offsets follow. */
    INTERIOR_PAGE = 5,
    LEAF_PAGE = 13,
    CELL_COUNT_AT = 3,
    CONTENT_AT = 5,
    LAST_CHILD_AT = 8,
    LEAF_HEADER_BYTES = 8,
    INTERIOR_HEADER_BYTES = 12,

    OFFSET_BYTES = 2,
    PAGE_NUMBER_BYTES = 4,
    MOST_VARINT_BYTES = 5, /* for 32 bits */
    MOST_CHILDREN = (ORR_PAGE_BYTES - INTERIOR_HEADER_BYTES) /
                    (OFFSET_BYTES + PAGE_NUMBER_BYTES + MOST_VARINT_BYTES),
    MOST_RECORD_BYTES = 2 + ORR_MAX_COLUMNS * (1 + 8),

    /* The page at 1 GiB is kept for file locks. */
    LOCK_PAGE = (1 << 30) / ORR_PAGE_BYTES + 1,
};

/* So a record's header has a one-byte length, and no record overflows its page. */
G_STATIC_ASSERT(2 + ORR_MAX_COLUMNS < 128 && MOST_RECORD_BYTES < ORR_PAGE_BYTES / 2);

/* Offsets grow from its header, and cells from its end. */
typedef struct {
    uint8_t bytes[ORR_PAGE_BYTES];
    size_t offsets_end;
    size_t cells_start;
    size_t cells;
} Page;

typedef struct {
    uint32_t page;
    OrrId last_id;
} Child;

typedef struct {
    uint32_t root;
    OrrId last_id;
    Page *leaf;     /* the one being filled; NULL while the table is empty */
    GArray *leaves; /* Child: those before it */
} Tree;

struct OrrPacker {
    OrrDraft *draft;
    uint8_t header[FILE_HEADER_BYTES];
    uint32_t page_count;
    Tree trees[ORR_TABLE_COUNT];
};

static void put_big_endian(uint8_t *at, uint64_t value, size_t size)
{
    for (; size-- > 0; value >>= 8)
        at[size] = (uint8_t)value;
}

static uint32_t get_big_endian(const uint8_t *at, size_t size)
{
    uint32_t value = 0;
    while (size-- > 0)
        value = value << 8 | *at++;
    return value;
}

/* Seven bits to a byte, highest first. Returns how many bytes. */
static size_t put_varint(uint8_t *at, uint32_t value)
{
    size_t size = (g_bit_storage(value) + 6) / 7;
    for (size_t i = size; i-- > 0; value >>= 7)
        at[i] = (uint8_t)((value & 0x7f) | (i + 1 < size ? 0x80 : 0));
    return size;
}

/* A record is a header, with its own length and a type for each column, and then the values.
 * `out_record` needs 8 bytes to spare. Returns its size. */
static size_t put_record(uint8_t *out_record, const OrrColumn *columns, size_t count,
                         const void *row)
{
    enum {
        NULL_TYPE = 0,
        ZERO_TYPE = 8
    }; /* and 9 is one */
    static const struct {
        uint8_t type, size;
    } integers[] = {{1, 1}, {2, 2}, {3, 3}, {4, 4}, {5, 6}, {5, 6}, {6, 8}, {6, 8}};

    size_t size = out_record[0] = (uint8_t)(2 + count);
    out_record[1] = NULL_TYPE; /* the id is the cell's key */
    uint8_t *types = out_record + 2;
    for (size_t i = 0; i < count; i++) {
        int64_t value = orr_cell_get(&columns[i], row);
        if (value == ORR_NULL || value == 0 || value == 1) {
            types[i] = (uint8_t)(value == ORR_NULL ? NULL_TYPE : ZERO_TYPE + value);
            continue;
        }
        int bytes_past_first = (63 - __builtin_clrsbll(value)) / 8;
        size_t value_size = integers[bytes_past_first].size;
        uint64_t big_endian = GUINT64_TO_BE((uint64_t)value << (64 - 8 * value_size));
        memcpy(out_record + size, &big_endian, sizeof big_endian);
        types[i] = integers[bytes_past_first].type;
        size += value_size;
    }
    return size;
}

static void start_page(Page *page, uint8_t type)
{
    *page = (Page){.bytes = {type},
                   .offsets_end = type == LEAF_PAGE ? LEAF_HEADER_BYTES : INTERIOR_HEADER_BYTES,
                   .cells_start = ORR_PAGE_BYTES};
}

/* Returns where the cell goes. */
static uint8_t *add_cell(Page *page, size_t size)
{
    page->cells++;
    page->cells_start -= size;
    put_big_endian(page->bytes + page->offsets_end, page->cells_start, OFFSET_BYTES);
    page->offsets_end += OFFSET_BYTES;
    return page->bytes + page->cells_start;
}

/* With `number` 0 it goes at the file's end. Returns its number. */
static uint32_t write_page(OrrPacker *packer, Page *page, uint32_t number)
{
    if (!number) {
        packer->page_count += packer->page_count + 1 == LOCK_PAGE ? 2 : 1;
        number = packer->page_count;
    }
    put_big_endian(page->bytes + CELL_COUNT_AT, page->cells, 2);
    put_big_endian(page->bytes + CONTENT_AT, page->cells_start, 2);
    orr_draft_write(packer->draft, page->bytes, ORR_PAGE_BYTES,
                    (int64_t)(number - 1) * ORR_PAGE_BYTES);
    return number;
}

static void write_leaf(OrrPacker *packer, Tree *tree)
{
    Child leaf = {write_page(packer, tree->leaf, 0), tree->last_id};
    g_array_append_val(tree->leaves, leaf);
    start_page(tree->leaf, LEAF_PAGE);
}

/* A leaf's cell is the record's size, the id and the record. */
static void add_record(OrrPacker *packer, Tree *tree, OrrId id, const uint8_t *record, size_t size)
{
    uint8_t prefix[2 * MOST_VARINT_BYTES];
    size_t prefix_size = put_varint(prefix, (uint32_t)size);
    prefix_size += put_varint(prefix + prefix_size, id);
    if (tree->leaf->offsets_end + OFFSET_BYTES + prefix_size + size > tree->leaf->cells_start)
        write_leaf(packer, tree);
    uint8_t *cell = add_cell(tree->leaf, prefix_size + size);
    memcpy(cell, prefix, prefix_size);
    memcpy(cell + prefix_size, record, size);
    tree->last_id = id;
}

bool orr_packer_add(OrrPacker *packer, const OrrRowBlock *block)
{
    Tree *tree = &packer->trees[block->table];
    for (size_t i = 0; i < block->count; i++)
        if (block->ids[i] <= (i ? block->ids[i - 1] : tree->last_id))
            return false;
    if (!tree->leaf && block->count) {
        tree->leaves = g_array_new(FALSE, FALSE, sizeof(Child));
        tree->leaf = g_new(Page, 1);
        start_page(tree->leaf, LEAF_PAGE);
    }

    const OrrColumn *columns = orr_table_info(block->table)->columns;
    size_t count = 0;
    while (columns[count].name)
        count++;
    for (size_t i = 0; i < block->count; i++) {
        uint8_t record[MOST_RECORD_BYTES + sizeof(uint64_t)];
        size_t size = put_record(record, columns, count, orr_row_block_at(block, i));
        add_record(packer, tree, block->ids[i], record, size);
    }
    return true;
}

/* Each child but the last has a cell: its page, and the highest id in it. */
static Child write_interior(OrrPacker *packer, const Child *children, size_t count, uint32_t number)
{
    Page page;
    start_page(&page, INTERIOR_PAGE);
    for (size_t i = 0; i + 1 < count; i++) {
        uint8_t cell[PAGE_NUMBER_BYTES + MOST_VARINT_BYTES];
        put_big_endian(cell, children[i].page, PAGE_NUMBER_BYTES);
        size_t size = PAGE_NUMBER_BYTES + put_varint(cell + PAGE_NUMBER_BYTES, children[i].last_id);
        memcpy(add_cell(&page, size), cell, size);
    }
    put_big_endian(page.bytes + LAST_CHILD_AT, children[count - 1].page, PAGE_NUMBER_BYTES);
    return (Child){write_page(packer, &page, number), children[count - 1].last_id};
}

static void complete_tree(OrrPacker *packer, Tree *tree)
{
    if (tree->leaves->len == 0) {
        write_page(packer, tree->leaf, tree->root);
        return;
    }
    write_leaf(packer, tree);

    /* Each level takes the place of the one below, which it shares out evenly: no parent may have
     * only one child. */
    Child *level = (void *)tree->leaves->data;
    size_t count = tree->leaves->len;
    while (count > MOST_CHILDREN) {
        size_t parents = (count + MOST_CHILDREN - 1) / MOST_CHILDREN;
        for (size_t i = 0; i < parents; i++) {
            size_t first = count * i / parents;
            size_t end = count * (i + 1) / parents;
            level[i] = write_interior(packer, level + first, end - first, 0);
        }
        count = parents;
    }
    write_interior(packer, level, count, tree->root);
}

static bool find_roots(OrrPacker *packer, sqlite3 *database)
{
    g_autoptr(sqlite3_stmt) root =
        orr_database_prepare(database, "SELECT rootpage FROM sqlite_master WHERE name = ?");
    for (OrrTable table = 0; root && table < ORR_TABLE_COUNT; table++) {
        sqlite3_bind_text(root, 1, orr_table_info(table)->name, -1, SQLITE_STATIC);
        if (sqlite3_step(root) != SQLITE_ROW)
            return false;
        packer->trees[table].root = (uint32_t)sqlite3_column_int(root, 0);
        sqlite3_reset(root);
    }
    return root;
}

OrrPacker *orr_packer_new(OrrDraft *draft, sqlite3 *database)
{
    g_autofree OrrPacker *packer = g_new0(OrrPacker, 1);
    packer->draft = draft;
    const uint8_t *header = packer->header;
    if (!orr_draft_read(draft, packer->header, sizeof packer->header, 0) ||
        get_big_endian(header + PAGE_SIZE_AT, 2) != ORR_PAGE_BYTES || header[RESERVED_BYTES_AT] ||
        get_big_endian(header + VACUUM_ROOT_AT, 4) || !find_roots(packer, database))
        return NULL;
    packer->page_count = get_big_endian(header + PAGE_COUNT_AT, 4);
    return g_steal_pointer(&packer);
}

void orr_packer_close(OrrPacker *packer)
{
    for (Tree *tree = packer->trees; tree < packer->trees + ORR_TABLE_COUNT; tree++) {
        if (!tree->leaf)
            continue;
        complete_tree(packer, tree);
        g_array_unref(tree->leaves);
        g_free(tree->leaf);
    }
    /* Counting a change makes SQLite drop the pages that it has cached. */
    uint32_t change = get_big_endian(packer->header + CHANGE_COUNTER_AT, 4) + 1;
    put_big_endian(packer->header + CHANGE_COUNTER_AT, change, 4);
    put_big_endian(packer->header + VALID_FOR_CHANGE_AT, change, 4);
    put_big_endian(packer->header + PAGE_COUNT_AT, packer->page_count, 4);
    orr_draft_write(packer->draft, packer->header, sizeof packer->header, 0);
    g_free(packer);
}

/* Python's unpickler, without the opcodes that import or call anything. */
#include "traces/snapshot/pickle.h"

#include "model/base/text.h"

#include <string.h>

#define SLAB_VALUES 4096

typedef struct OrrPickleSlab {
    struct OrrPickleSlab *next;
    size_t count;
    OrrPickleValue values[SLAB_VALUES];
} Slab;

typedef struct {
    OrrPickle *pickle;
    OrrInput *input;
    GError **error;
    OrrPickleValue stack; /* in which NULL is a mark */
    size_t height;        /* how much of it is in use */
    OrrPickleValue memo;
    int64_t room_bytes;    /* left of ORR_MAX_PICKLE_BYTES */
    int64_t buffer_offset; /* in the input */
    int64_t opcode_offset;
    size_t position;
    size_t filled;
    uint8_t buffer[1 << 16];
} Machine;

static bool refuse(const Machine *machine, const char *problem)
{
    return orr_fail(machine->error, ORR_ERROR_INPUT,
                    "%s: byte %" G_GINT64_FORMAT ": %s; a memory snapshot is written by "
                    "torch.cuda.memory._dump_snapshot()",
                    orr_input_path(machine->input), machine->opcode_offset, problem);
}

static bool refuse_damaged(const Machine *machine)
{
    return refuse(machine, "the pickle is corrupt");
}

static bool read_bytes(Machine *machine, void *out, size_t size)
{
    for (uint8_t *next = out; size > 0;) {
        if (machine->position == machine->filled) {
            gssize got = orr_input_read(machine->input, machine->buffer, sizeof machine->buffer,
                                        machine->error);
            if (got <= 0)
                return got == 0 && refuse(machine, "the pickle is cut short");
            machine->buffer_offset += (int64_t)machine->filled;
            machine->position = 0;
            machine->filled = (size_t)got;
        }
        *next++ = machine->buffer[machine->position++];
        size--;
    }
    return true;
}

/* Little-endian. Bytes past the eighth are dropped. */
static bool read_number(Machine *machine, uint64_t size, bool is_signed, uint64_t *out_number)
{
    uint8_t byte = 0;
    *out_number = 0;
    for (uint64_t i = 0; i < size; i++) {
        if (!read_bytes(machine, &byte, 1))
            return false;
        *out_number |= i < 8 ? (uint64_t)byte << 8 * i : 0;
    }
    if (is_signed && size < 8 && byte >= 0x80)
        *out_number |= UINT64_MAX << 8 * size;
    return true;
}

/* g_try_realloc() against the limit. */
static void *enlarge(Machine *machine, void *memory, size_t from_bytes, size_t to_bytes)
{
    machine->room_bytes -= (int64_t)(to_bytes - from_bytes);
    void *larger = machine->room_bytes >= 0 ? g_try_realloc(memory, to_bytes) : NULL;
    if (!larger)
        orr_fail(machine->error, ORR_ERROR_INPUT,
                 "%s: the pickle needs more memory than there is, or than the limit of %s; record "
                 "with a lower max_entries",
                 orr_input_path(machine->input), orr_size(ORR_MAX_PICKLE_BYTES).text);
    return larger;
}

/* Items are allocated in powers of two. */
static size_t capacity_for(size_t count)
{
    return count <= 1 ? count : (size_t)1 << g_bit_storage(count - 1);
}

static bool append(Machine *machine, OrrPickleValue *container, OrrPickleValue *const *items,
                   size_t count)
{
    size_t had = capacity_for(container->count);
    size_t needs = capacity_for(container->count + count);
    if (needs > had) {
        void *larger = enlarge(machine, (void *)container->items, had * sizeof(void *),
                               needs * sizeof(void *));
        if (!larger)
            return false;
        container->items = (OrrPickleValue **)larger;
    }
    for (size_t i = 0; i < count; i++)
        container->items[container->count++] = items[i];
    return true;
}

static bool push(Machine *machine, OrrPickleValue *value)
{
    if (machine->height < machine->stack.count)
        machine->stack.items[machine->height] = value;
    else if (!append(machine, &machine->stack, &value, 1))
        return false;
    machine->height++;
    return true;
}

/* NULL if the stack is empty or has a mark on top. */
static OrrPickleValue *top(const Machine *machine)
{
    return machine->height ? machine->stack.items[machine->height - 1] : NULL;
}

static bool push_new(Machine *machine, OrrPickleValue value)
{
    Slab *slab = machine->pickle->slabs;
    if (!slab || slab->count == SLAB_VALUES) {
        slab = enlarge(machine, NULL, 0, sizeof(Slab));
        if (!slab)
            return false;
        slab->next = machine->pickle->slabs;
        slab->count = 0;
        machine->pickle->slabs = slab;
    }
    slab->values[slab->count] = value;
    return push(machine, &slab->values[slab->count++]);
}

/* What an opcode does. Each gets the opcode's operand, or else the constant from its table row. */
typedef bool Action(Machine *machine, uint64_t operand);

static bool ignore(Machine *machine G_GNUC_UNUSED, uint64_t operand G_GNUC_UNUSED)
{
    return true;
}

static bool check_protocol(Machine *machine, uint64_t protocol)
{
    return (protocol >= 2 && protocol <= 5) ||
           refuse(machine, "the pickle's protocol is not one of 2 to 5");
}

static bool refuse_code(Machine *machine, uint64_t operand G_GNUC_UNUSED)
{
    return refuse(machine, "the pickle would run code to build an object, and only data is read");
}

static bool push_empty(Machine *machine, uint64_t type)
{
    return push_new(machine, (OrrPickleValue){.type = (uint8_t)type});
}

static bool push_float(Machine *machine, uint64_t bits G_GNUC_UNUSED)
{
    return push_empty(machine, ORR_PICKLE_OTHER);
}

static bool push_integer(Machine *machine, uint64_t integer)
{
    return push_new(machine,
                    (OrrPickleValue){.type = ORR_PICKLE_INTEGER, .integer = (int64_t)integer});
}

static bool push_signed(Machine *machine, uint64_t size)
{
    uint64_t integer = 0;
    return read_number(machine, size, true, &integer) && push_integer(machine, integer);
}

static bool push_text(Machine *machine, uint64_t size)
{
    if (size > ORR_MAX_STRING_BYTES)
        return refuse(machine, "a string is longer than the limit of 16 MiB");
    char *text = push_empty(machine, ORR_PICKLE_TEXT) ? enlarge(machine, NULL, 0, size + 1) : NULL;
    if (!text)
        return false;
    top(machine)->text = text;
    text[size] = '\0';
    return read_bytes(machine, text, size);
}

static bool push_mark(Machine *machine, uint64_t operand G_GNUC_UNUSED)
{
    return push(machine, NULL);
}

/* Python numbers memo entries in order, so a gap means a damaged file. */
static bool remember(Machine *machine, uint64_t index)
{
    OrrPickleValue *value = top(machine);
    if (!value || index > machine->memo.count + UINT64_C(1))
        return refuse_damaged(machine);
    while (machine->memo.count <= index)
        if (!append(machine, &machine->memo, (OrrPickleValue *[]){NULL}, 1))
            return false;
    machine->memo.items[index] = value;
    return true;
}

static bool remember_next(Machine *machine, uint64_t operand G_GNUC_UNUSED)
{
    return remember(machine, machine->memo.count);
}

static bool recall(Machine *machine, uint64_t index)
{
    return index < machine->memo.count && machine->memo.items[index]
               ? push(machine, machine->memo.items[index])
               : refuse_damaged(machine);
}

/* Stands for the number of values above the last mark. */
#define TO_MARK UINT64_MAX

/* Takes values off the stack. They stay readable until the next push. */
static OrrPickleValue **pop(Machine *machine, uint64_t wanted, size_t *out_count)
{
    size_t count = 0;
    for (; count < wanted && top(machine); count++)
        machine->height--;
    *out_count = count;
    if (wanted == TO_MARK ? machine->height == 0 : count < wanted) {
        refuse_damaged(machine);
        return NULL;
    }
    OrrPickleValue **values = machine->stack.items + machine->height;
    machine->height -= wanted == TO_MARK;
    return values;
}

/* Python fills a container before nesting it, unless it contains itself, which is refused. */
static bool fill(Machine *machine, OrrPickleValue *container, OrrPickleValue *const *items,
                 size_t count)
{
    for (size_t i = 0; i < count; i++) {
        items[i]->sealed = true;
        container->depth = (uint16_t)MAX(container->depth, items[i]->depth + 1);
    }
    if (container->sealed)
        return refuse(machine, "the pickle's data contains itself");
    if (container->depth > ORR_MAX_NESTING)
        return refuse(machine, "the pickle's data nests deeper than the limit of " G_STRINGIFY(
                                   ORR_MAX_NESTING));
    machine->pickle->item_count += (int64_t)count;
    return append(machine, container, items, count);
}

static bool extend(Machine *machine, uint64_t wanted, OrrPickleType type)
{
    size_t count = 0;
    OrrPickleValue **items = pop(machine, wanted, &count);
    if (!items)
        return false;
    OrrPickleValue *container = top(machine);
    if (!container || container->type != type || (type == ORR_PICKLE_DICT && count % 2))
        return refuse_damaged(machine);
    return fill(machine, container, items, count);
}

static bool extend_sequence(Machine *machine, uint64_t wanted)
{
    return extend(machine, wanted, ORR_PICKLE_SEQUENCE);
}

static bool extend_dict(Machine *machine, uint64_t wanted)
{
    return extend(machine, wanted, ORR_PICKLE_DICT);
}

static bool make_tuple(Machine *machine, uint64_t wanted)
{
    size_t count = 0;
    OrrPickleValue **items = pop(machine, wanted, &count);
    OrrPickleValue tuple = {.type = ORR_PICKLE_SEQUENCE};
    if (!items || !fill(machine, &tuple, items, count))
        return false;
    if (!push_empty(machine, ORR_PICKLE_SEQUENCE)) {
        g_free((void *)tuple.items);
        return false;
    }
    *top(machine) = tuple;
    return true;
}

static bool discard(Machine *machine, uint64_t wanted)
{
    size_t count = 0;
    return pop(machine, wanted, &count);
}

static bool stop(Machine *machine, uint64_t operand G_GNUC_UNUSED)
{
    machine->pickle->root = top(machine);
    return (machine->pickle->root && machine->height == 1) || refuse_damaged(machine);
}

static const struct {
    Action *action;
    uint8_t operand_bytes;
    uint64_t constant;
} opcodes[256] = {
    [0x80] = {check_protocol, 1, 0},               /* PROTO */
    [0x95] = {ignore, 8, 0},                       /* FRAME */
    ['.'] = {stop, 0, 0},                          /* STOP */
    ['('] = {push_mark, 0, 0},                     /* MARK */
    ['0'] = {discard, 0, 1},                       /* POP */
    ['1'] = {discard, 0, TO_MARK},                 /* POP_MARK */
    ['N'] = {push_empty, 0, ORR_PICKLE_OTHER},     /* NONE */
    ['G'] = {push_float, 8, 0},                    /* BINFLOAT */
    [0x88] = {push_integer, 0, 1},                 /* NEWTRUE */
    [0x89] = {push_integer, 0, 0},                 /* NEWFALSE */
    ['K'] = {push_integer, 1, 0},                  /* BININT1 */
    ['M'] = {push_integer, 2, 0},                  /* BININT2 */
    ['J'] = {push_signed, 0, 4},                   /* BININT */
    [0x8a] = {push_signed, 1, 0},                  /* LONG1 */
    [0x8b] = {push_signed, 4, 0},                  /* LONG4 */
    [0x8c] = {push_text, 1, 0},                    /* SHORT_BINUNICODE */
    ['X'] = {push_text, 4, 0},                     /* BINUNICODE */
    [0x8d] = {push_text, 8, 0},                    /* BINUNICODE8 */
    ['U'] = {push_text, 1, 0},                     /* SHORT_BINSTRING */
    ['T'] = {push_text, 4, 0},                     /* BINSTRING */
    ['C'] = {push_text, 1, 0},                     /* SHORT_BINBYTES */
    ['B'] = {push_text, 4, 0},                     /* BINBYTES */
    [0x8e] = {push_text, 8, 0},                    /* BINBYTES8 */
    [0x96] = {push_text, 8, 0},                    /* BYTEARRAY8 */
    [']'] = {push_empty, 0, ORR_PICKLE_SEQUENCE},  /* EMPTY_LIST */
    [')'] = {push_empty, 0, ORR_PICKLE_SEQUENCE},  /* EMPTY_TUPLE */
    [0x8f] = {push_empty, 0, ORR_PICKLE_SEQUENCE}, /* EMPTY_SET */
    ['}'] = {push_empty, 0, ORR_PICKLE_DICT},      /* EMPTY_DICT */
    ['a'] = {extend_sequence, 0, 1},               /* APPEND */
    ['e'] = {extend_sequence, 0, TO_MARK},         /* APPENDS */
    [0x90] = {extend_sequence, 0, TO_MARK},        /* ADDITEMS */
    ['s'] = {extend_dict, 0, 2},                   /* SETITEM */
    ['u'] = {extend_dict, 0, TO_MARK},             /* SETITEMS */
    [0x85] = {make_tuple, 0, 1},                   /* TUPLE1 */
    [0x86] = {make_tuple, 0, 2},                   /* TUPLE2 */
    [0x87] = {make_tuple, 0, 3},                   /* TUPLE3 */
    ['t'] = {make_tuple, 0, TO_MARK},              /* TUPLE */
    [0x91] = {make_tuple, 0, TO_MARK},             /* FROZENSET */
    [0x94] = {remember_next, 0, 0},                /* MEMOIZE */
    ['q'] = {remember, 1, 0},                      /* BINPUT */
    ['r'] = {remember, 4, 0},                      /* LONG_BINPUT */
    ['h'] = {recall, 1, 0},                        /* BINGET */
    ['j'] = {recall, 4, 0},                        /* LONG_BINGET */
    ['c'] = {refuse_code, 0, 0},                   /* GLOBAL */
    [0x93] = {refuse_code, 0, 0},                  /* STACK_GLOBAL */
    ['R'] = {refuse_code, 0, 0},                   /* REDUCE */
    ['b'] = {refuse_code, 0, 0},                   /* BUILD */
    ['i'] = {refuse_code, 0, 0},                   /* INST */
    ['o'] = {refuse_code, 0, 0},                   /* OBJ */
    [0x81] = {refuse_code, 0, 0},                  /* NEWOBJ */
    [0x92] = {refuse_code, 0, 0},                  /* NEWOBJ_EX */
    [0x82] = {refuse_code, 0, 0},                  /* EXT1 */
    [0x83] = {refuse_code, 0, 0},                  /* EXT2 */
    [0x84] = {refuse_code, 0, 0},                  /* EXT4 */
    ['P'] = {refuse_code, 0, 0},                   /* PERSID */
    ['Q'] = {refuse_code, 0, 0},                   /* BINPERSID */
};

static bool step(Machine *machine)
{
    uint8_t code = 0;
    machine->opcode_offset = machine->buffer_offset + (int64_t)machine->position;
    if (!read_bytes(machine, &code, 1))
        return false;
    if (!opcodes[code].action)
        return refuse_damaged(machine);
    uint64_t operand = opcodes[code].constant;
    if (opcodes[code].operand_bytes &&
        !read_number(machine, opcodes[code].operand_bytes, false, &operand))
        return false;
    return opcodes[code].action(machine, operand);
}

OrrPickle *orr_pickle_read(OrrInput *input, GError **error)
{
    g_autoptr(OrrPickle) pickle = g_new0(OrrPickle, 1);
    g_autofree Machine *machine = g_new0(Machine, 1);
    machine->pickle = pickle;
    machine->input = input;
    machine->error = error;
    machine->room_bytes = ORR_MAX_PICKLE_BYTES;
    bool sound = true;
    while (sound && !pickle->root)
        sound = step(machine);
    g_free((void *)machine->stack.items);
    g_free((void *)machine->memo.items);
    return sound ? g_steal_pointer(&pickle) : NULL;
}

void orr_pickle_free(OrrPickle *pickle)
{
    for (Slab *slab = pickle ? pickle->slabs : NULL, *next = NULL; slab; slab = next) {
        for (size_t i = 0; i < slab->count; i++) {
            const OrrPickleValue *value = &slab->values[i];
            if (value->type != ORR_PICKLE_INTEGER)
                g_free(value->type == ORR_PICKLE_TEXT ? (void *)value->text : (void *)value->items);
        }
        next = slab->next;
        g_free(slab);
    }
    g_free(pickle);
}

const OrrPickleValue *orr_pickle_get(const OrrPickleValue *dict, const char *key)
{
    for (size_t i = 0; dict && dict->type == ORR_PICKLE_DICT && i < dict->count; i += 2) {
        const char *text = orr_pickle_text(dict->items[i]);
        if (text && *text == *key && strcmp(text, key) == 0)
            return dict->items[i + 1];
    }
    return NULL;
}

const char *orr_pickle_text(const OrrPickleValue *value)
{
    return value && value->type == ORR_PICKLE_TEXT ? value->text : NULL;
}

int64_t orr_pickle_integer(const OrrPickleValue *value, int64_t otherwise)
{
    return value && value->type == ORR_PICKLE_INTEGER ? value->integer : otherwise;
}

size_t orr_pickle_length(const OrrPickleValue *sequence)
{
    return sequence && sequence->type == ORR_PICKLE_SEQUENCE ? sequence->count : 0;
}

/* Vector clocks, as trees that share what they have in common: with a stream for each request, flat
 * ones would take streams times streams. Up to 16 streams, a tree is one leaf. */
#include "sim/core/machine/knowledge.h"

#define BITS 4
#define WIDTH (1U << BITS)

struct OrrKnowledge {
    uint32_t references;
    uint8_t shift; /* each part is for 1 << shift streams; 0 in a leaf */
    bool told_host;
    union {
        OrrId seen[WIDTH];
        OrrKnowledge *parts[WIDTH]; /* a shallow one holds only the first of its streams */
    };
};

static OrrKnowledge *node_new(unsigned shift)
{
    OrrKnowledge *node = g_new0(OrrKnowledge, 1);
    node->references = 1;
    node->shift = (uint8_t)shift;
    return node;
}

OrrKnowledge *orr_knowledge_ref(OrrKnowledge *knowledge)
{
    if (knowledge)
        knowledge->references++;
    return knowledge;
}

void orr_knowledge_unref(OrrKnowledge *knowledge)
{
    if (!knowledge || --knowledge->references)
        return;
    for (unsigned i = 0; knowledge->shift && i < WIDTH; i++)
        orr_knowledge_unref(knowledge->parts[i]);
    g_free(knowledge);
}

static uint32_t within_part(const OrrKnowledge *node, uint32_t stream)
{
    return stream & ((1U << node->shift) - 1);
}

OrrId orr_knowledge_seen(const OrrKnowledge *knowledge, uint32_t stream)
{
    if (!knowledge || stream >> knowledge->shift >= WIDTH)
        return 0;
    if (!knowledge->shift)
        return knowledge->seen[stream];
    return orr_knowledge_seen(knowledge->parts[stream >> knowledge->shift],
                              within_part(knowledge, stream));
}

static OrrKnowledge *join(OrrKnowledge *a, OrrKnowledge *b);

/* A node of the caller's own that knows what both do. `lower` is no deeper, and may be NULL. */
static OrrKnowledge *merge(const OrrKnowledge *node, OrrKnowledge *lower)
{
    OrrKnowledge *both = node_new(node->shift);
    bool level = lower && lower->shift == node->shift;
    for (unsigned i = 0; i < WIDTH; i++) {
        if (!node->shift)
            both->seen[i] = MAX(node->seen[i], level ? lower->seen[i] : 0);
        else if (level)
            both->parts[i] = join(node->parts[i], lower->parts[i]);
        else
            both->parts[i] = join(node->parts[i], i == 0 ? lower : NULL);
    }
    return both;
}

/* Returns a new reference. */
static OrrKnowledge *join(OrrKnowledge *a, OrrKnowledge *b)
{
    if (!a || !b || a == b)
        return orr_knowledge_ref(a ? a : b);
    return a->shift < b->shift ? merge(b, a) : merge(a, b);
}

/* Takes the caller's reference to `node`, and returns one. */
static OrrKnowledge *with(OrrKnowledge *node, uint32_t stream, OrrId command)
{
    if (!node)
        node = node_new(0);
    while (stream >> node->shift >= WIDTH) {
        OrrKnowledge *root = node_new(node->shift + BITS);
        root->parts[0] = node;
        node = root;
    }
    if (node->references > 1) {
        node->references--;
        node = merge(node, NULL);
    }
    node->told_host = false;
    uint32_t index = stream >> node->shift;
    if (node->shift)
        node->parts[index] = with(node->parts[index], within_part(node, stream), command);
    else
        node->seen[index] = command;
    return node;
}

void orr_knowledge_learn(OrrKnowledge **knowledge, uint32_t stream, OrrId command,
                         OrrKnowledge *its)
{
    if (orr_knowledge_seen(*knowledge, stream) >= command)
        return;
    OrrKnowledge *both = join(*knowledge, its);
    orr_knowledge_unref(*knowledge);
    *knowledge = with(both, stream, command);
}

static void tell(OrrKnowledge *node, uint32_t first_stream, OrrId *host)
{
    if (!node || node->told_host)
        return;
    node->told_host = true;
    for (unsigned i = 0; i < WIDTH; i++) {
        uint32_t stream = first_stream + (i << node->shift);
        if (node->shift)
            tell(node->parts[i], stream, host);
        else if (node->seen[i])
            host[stream] = MAX(host[stream], node->seen[i]);
    }
}

void orr_knowledge_tell_host(OrrKnowledge *knowledge, OrrId *host)
{
    tell(knowledge, 0, host);
}

/* A fixed list of words, such as the keys that a reader wants, looked up in constant time. */
#pragma once

#include "traces/json/json.h"

#define ORR_VOCABULARY_BITS 8

typedef struct {
    const char *text;
    int meaning; /* not 0 */
} OrrWord;

typedef struct {
    uint64_t head; /* the first eight bytes, which are the whole of most keys */
    const char *text;
    uint32_t length;
    int meaning;
} OrrVocabularySlot;

typedef struct {
    OrrVocabularySlot slots[1 << ORR_VOCABULARY_BITS];
} OrrVocabulary;

static inline uint64_t orr_vocabulary_head(OrrJsonText text)
{
    uint64_t head;
    memcpy(&head, text.bytes, sizeof head);
    head = GUINT64_FROM_LE(head);
    return text.length < sizeof head ? head & ((UINT64_C(1) << 8 * text.length) - 1) : head;
}

/* The slot that holds `text`, or the empty one where it belongs. */
static inline size_t orr_vocabulary_slot(const OrrVocabulary *vocabulary, uint64_t head,
                                         OrrJsonText text)
{
    size_t at = (head + text.length) * UINT64_C(0x9e3779b97f4a7c15) >> (64 - ORR_VOCABULARY_BITS);
    for (;; at = (at + 1) % G_N_ELEMENTS(vocabulary->slots)) {
        const OrrVocabularySlot *slot = &vocabulary->slots[at];
        if (!slot->text)
            return at;
        if (slot->head == head && slot->length == text.length &&
            (text.length <= sizeof head || memcmp(slot->text, text.bytes, text.length) == 0))
            return at;
    }
}

/* `vocabulary` starts zeroed. `count` is well below the number of slots. */
static inline void orr_vocabulary_learn(OrrVocabulary *vocabulary, const OrrWord *words,
                                        size_t count)
{
    for (size_t i = 0; i < count; i++) {
        OrrJsonText text = {words[i].text, strlen(words[i].text)};
        char padded[sizeof(uint64_t) + 1] = "";
        g_strlcpy(padded, text.bytes, sizeof padded);
        uint64_t head = orr_vocabulary_head((OrrJsonText){padded, text.length});
        vocabulary->slots[orr_vocabulary_slot(vocabulary, head, text)] =
            (OrrVocabularySlot){head, text.bytes, (uint32_t)text.length, words[i].meaning};
    }
}

/* 0 for any other word. `text` is from a JSON reader, which keeps eight bytes readable there. */
static inline int orr_vocabulary_find(const OrrVocabulary *vocabulary, OrrJsonText text)
{
    size_t at = orr_vocabulary_slot(vocabulary, orr_vocabulary_head(text), text);
    return vocabulary->slots[at].meaning;
}

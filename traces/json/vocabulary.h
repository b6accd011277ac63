/* A fixed list of words, such as the keys that a reader wants, looked up in constant time. */
#pragma once

#include "traces/json/json.h"

typedef struct {
    const char *text;
    int meaning; /* not 0 */
} OrrWord;

#define ORR_VOCABULARY_SLOTS 256

typedef struct {
    struct {
        const char *text;
        uint32_t length;
        int meaning;
    } slots[ORR_VOCABULARY_SLOTS];
} OrrVocabulary;

/* The slot that holds `text`, or the empty one where it belongs. */
static inline size_t orr_vocabulary_slot(const OrrVocabulary *vocabulary, OrrJsonText text)
{
    const unsigned char *bytes = (const unsigned char *)text.bytes;
    size_t hash = text.length ? text.length * 37 + bytes[0] * 5UL + bytes[text.length - 1] * 11UL : 0;
    for (;; hash++) {
        size_t slot = hash % ORR_VOCABULARY_SLOTS;
        if (!vocabulary->slots[slot].text ||
            (vocabulary->slots[slot].length == text.length &&
             memcmp(vocabulary->slots[slot].text, text.bytes, text.length) == 0))
            return slot;
    }
}

/* `vocabulary` starts zeroed. `count` is well below the number of slots. */
static inline void orr_vocabulary_learn(OrrVocabulary *vocabulary, const OrrWord *words,
                                        size_t count)
{
    for (size_t i = 0; i < count; i++) {
        OrrJsonText text = {words[i].text, strlen(words[i].text)};
        size_t slot = orr_vocabulary_slot(vocabulary, text);
        vocabulary->slots[slot].text = text.bytes;
        vocabulary->slots[slot].length = (uint32_t)text.length;
        vocabulary->slots[slot].meaning = words[i].meaning;
    }
}

/* 0 for any other word. */
static inline int orr_vocabulary_find(const OrrVocabulary *vocabulary, OrrJsonText text)
{
    return vocabulary->slots[orr_vocabulary_slot(vocabulary, text)].meaning;
}

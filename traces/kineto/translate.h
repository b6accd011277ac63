/* Turns a trace's events, one by one, into the items of a recording. */
#pragma once

#include "model/workload/recording.h"
#include "traces/kineto/event.h"

typedef struct OrrKinetoTranslator OrrKinetoTranslator;

/* Events belong to `process`, unless an ORR_KINETO_RANK_EVENT says otherwise. */
OrrKinetoTranslator *orr_kineto_translator_new(OrrRecording *recording, OrrId process);
void orr_kineto_translator_free(OrrKinetoTranslator *translator);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OrrKinetoTranslator, orr_kineto_translator_free)

void orr_kineto_translate(OrrKinetoTranslator *translator, const OrrKinetoEvent *event);

/* After the last event: adds what had to wait for others. */
void orr_kineto_translator_finish(OrrKinetoTranslator *translator);

/* Collectives. Each rank's command starts by itself, waits until the last rank's has started, and
 * only then takes its own time. */
#pragma once

#include "sim/core/runtime.h"

/* It must not move or be freed while a rank that it expects has yet to start. */
typedef struct {
    OrrWait wait;
    OrrRuntime *runtime;
    OrrMoment *met;  /* the caller's: the last rank's start */
    uint32_t absent; /* ranks that are not yet expected */
} OrrMeeting;

void orr_meeting_open(OrrMeeting *meeting, OrrRuntime *runtime, OrrMoment *met, uint32_t ranks);

/* Once for each rank, with the start of its command. */
void orr_meeting_expect(OrrMeeting *meeting, OrrMoment *start, uint32_t cause);

/* From a task's `started` hook: it is a rank's part in the meeting. */
void orr_meeting_attend(const OrrMeeting *meeting, OrrTask *task, uint32_t cause);

/* Lets those that attend go on without the others. */
void orr_meeting_call_off(OrrMeeting *meeting);

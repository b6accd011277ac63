/* Readbacks: queued downloads whose bytes a line expects. */
#pragma once

#include "sim/script/op.h"

/* Once all work has ended: compares what queued downloads brought with what their lines expect. */
void orr_readbacks_check(OrrScript *script);

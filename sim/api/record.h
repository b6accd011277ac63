/* The record, at shutdown. */
#pragma once

#include "sim/api/call.h"

/* Puts the last rows, and completes the database. */
orr_status orr_sim_finish_record(orr_sim *sim);

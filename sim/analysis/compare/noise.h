/* Tells a change in a subject's time from noise, by holding it against the other subjects'. */
#pragma once

#include "sim/analysis/compare/profile.h"

/* The logarithm of a cost in NEW over that in BASE. */
typedef struct {
    double amount;
    double error; /* as far as the samples of each run show */
} OrrShift;

/* One for each subject. */
typedef struct {
    OrrFamily family;
    int32_t rank;
    uint64_t phase;
    OrrShift shift; /* of all its matched work */
    bool votes;     /* that is worth telling the others about */
    bool sparse;    /* a run has too few steps to tell a stall from a slowdown */

    /* From orr_noise_survey(): */
    double host_shift;  /* what most of its rank's host time shares */
    double drift;       /* how far its family's subjects stray from each other between the runs */
    double phase_shift; /* what its phase shares, if that is noise */
    bool phase_moved;
} OrrNoise;

/* Returns the mean host shift of the ranks that have one, or NAN. */
double orr_noise_survey(OrrNoise *noises, size_t count);

/* The part of a shift that the host's pace explains. A sleep or a disk keeps its speed on a slower
 * host, so anything from none to the host's own, or its phase's, is excused. */
double orr_noise_excused(const OrrNoise *noise, double shift);

/* For a shift in the subject, or in part of it. */
bool orr_noise_exceeded(const OrrNoise *noise, OrrShift shift);

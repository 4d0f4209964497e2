/* How much of the time goes to setting up frames, in all and by function. */
#pragma once

#include "analysis/profile.h"
#include "analysis/sheet.h"

/* Adds a sheet for each event that has samples. The profile needs WITH_PLACES, and has the names. */
void tabulate_prologues(const struct profile *profile, double least_percent, sheet_vector *sheets);

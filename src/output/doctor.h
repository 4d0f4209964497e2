/* For each binary that samples hit: what was found, where, what is missing, and the cure. */
#pragma once

#include "analysis/survey.h"

void put_diagnosis(struct buffer *out, const struct survey *survey, bool is_json);

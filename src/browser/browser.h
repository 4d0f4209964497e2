/* A report to explore in the terminal. */
#pragma once

#include "analysis/report.h"

/* Returns when the user has left. The report needs a table, and its profile WITH_PLACES. */
struct error *browse_report(const struct report *report);

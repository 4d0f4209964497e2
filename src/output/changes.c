#include "output/changes.h"

#include "output/escape.h"
#include "output/report_output.h"

void put_changes_text(struct buffer *out, const struct comparison *comparison, double least_points)
{
	const struct weight *totals = comparison->totals;
	put_format(out, "# Samples: %" PRIu64 " before, %" PRIu64 " after. The total period changed by %+.1f%%.\n",
		   totals[BEFORE].samples, totals[AFTER].samples,
		   percent_of(totals[AFTER].period, totals[BEFORE].period) - 100);
	put_string(out, "# Each function's own share. ~ marks a change that sampling noise can explain.\n#\n#  Before  "
			"  After   Change    Symbol\n");
	FOR_EACH (change, &comparison->changes) {
		if (change->points < least_points && change->points > -least_points)
			continue;
		for (int side = 0; side < SIDES; side++)
			put_percent(out, change->self[side].period, totals[side].period, 9);
		put_format(out, "%+9.2f %c  ", change->points, change->is_noise ? '~' : ' ');
		put_printable(out, change->name);
		put_char(out, '\n');
	}
}

void put_changes_csv(struct buffer *out, const struct comparison *comparison)
{
	put_string(out, "symbol,samples_before,period_before,samples_after,period_after,change,is_noise\n");
	FOR_EACH (change, &comparison->changes) {
		put_csv_field(out, change->name);
		for (int side = 0; side < SIDES; side++)
			put_format(out, ",%" PRIu64 ",%" PRIu64, change->self[side].samples, change->self[side].period);
		put_format(out, ",%.4f,%d\n", change->points, change->is_noise);
	}
}

/* Any bytes as a recording, through one command after another. */
#include "harness.h"
#include "output/dump.h"
#include "output/export/folded.h"
#include "output/info.h"
#include "output/report_output.h"

static struct error *run_info(struct sink *sink, struct session *session)
{
	AUTO(census_free) struct census census = { 0 };
	TRY(take_census(session, &census));
	put_info(&sink->buffer, session, &census, false, true);
	return NULL;
}

static struct error *run_dump(struct sink *sink, struct session *session)
{
	return write_dump(sink, session, &(struct dump_options){ .is_json = true, .shows_blobs = true });
}

static struct error *run_report(struct sink *sink, struct session *session)
{
	struct report_options options = {
		{ KEY_COMM, KEY_TID, KEY_DSO, KEY_SYMBOL }, .key_count = 4, .children = true, .graph = GRAPH_FRACTAL
	};
	AUTO(profile_free) struct profile profile = { 0 };
	AUTO(report_free) struct report report = { 0 };
	AUTO(findings_free) struct findings findings = { 0 };
	TRY(build_profile(session, report_details(&options), &profile, &findings));
	build_report(&profile, &options, &report);
	write_report_text(sink, &report, &(struct report_layout){ 0 });
	write_folded(sink, &profile, 0, false);
	return NULL;
}

static struct error *run_script_without_formats(struct sink *sink, struct session *session)
{
	/* Those are the other target's. */
	for (size_t i = 0; i < session->recording->events.count; i++)
		session->recording->events.list[i]->trace_format.count = 0;
	return run_script(sink, session);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	const char *path = as_file(data, size);
	run_on(path, ORDER_FILE, run_info);
	run_on(path, ORDER_TIME, run_dump);
	run_on(path, ORDER_CAUSAL, run_report);
	run_on(path, ORDER_CAUSAL, run_script_without_formats);
	return 0;
}

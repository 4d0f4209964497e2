#include "output/doctor.h"

#include "analysis/report.h"
#include "binary/identity.h"
#include "binary/image.h"
#include "output/document.h"
#include "output/escape.h"

/* What is not known, or not wrong, is NULL. */
struct diagnosis {
	const char *name, *kind, *found, *debug_file, *advice;
};

static const char *advise(const struct usage *usage, const struct elf_file *dwarf)
{
	const struct binary *binary = usage->binary;
	if (binary->explanation)
		return binary->explanation;
	if (binary->has_disputes)
		return "it gives some addresses to more than one function; a jitdump, with perf record -k mono, tells "
		       "them apart";
	if (!binary->image)
		return binary->kind == &memory_kind ? "it is memory that no file describes" : NULL;
	if (!dwarf && binary->kind != &vdso_kind)
		return "it has no debug information; build it with -g, install its debug package, or set "
		       "DEBUGINFOD_URLS";
	return describe_faults(binary->image->faults);
}

static struct diagnosis diagnose(const struct usage *usage)
{
	const struct binary *binary = usage->binary;
	if (!binary)
		return (struct diagnosis){ UNKNOWN_LABEL, .advice = "nothing was mapped there, or it is in a guest" };
	const struct elf_file *dwarf = binary->image ? image_dwarf_file(binary->image) : NULL;
	return (struct diagnosis){ binary->long_name, binary->kind->name, binary->problem ? NULL : binary->origin,
				   dwarf ? dwarf->path : NULL, advise(usage, dwarf) };
}

static void add_binary(struct document *document, const struct usage *usage)
{
	struct diagnosis diagnosis = diagnose(usage);
	const struct perfsift_build_id *id = usage->binary ? &usage->binary->identity.build_id : NULL;
	begin_object(document, NULL);
	add_string(document, "name", diagnosis.name);
	add_string(document, "kind", diagnosis.kind);
	add_string(document, "build_id", id && id->size ? build_id_text(id).text : NULL);
	add_unsigned(document, "samples", usage->own);
	add_unsigned(document, "samples_without_name", usage->unnamed);
	add_unsigned(document, "samples_without_line", usage->without_line);
	add_unsigned(document, "stacks", usage->in_stack);
	add_unsigned(document, "broken_stacks", usage->broken_stacks);
	add_string(document, "found", diagnosis.found);
	add_string(document, "debug_file", diagnosis.debug_file);
	add_string(document, "advice", diagnosis.advice);
	end_nest(document);
}

static void put_detail(struct buffer *out, const char *label, const char *text)
{
	if (!text)
		return;
	put_format(out, "%18s%s", "", label);
	put_printable(out, text);
	put_char(out, '\n');
}

static void put_binary(struct buffer *out, const struct usage *usage, u64 samples)
{
	struct diagnosis diagnosis = diagnose(usage);
	put_format(out, "%6.2f%% %7.2f%%  ", percent_of(usage->own, samples), percent_of(usage->in_stack, samples));
	put_printable(out, diagnosis.name);
	if (usage->own)
		put_format(out, " (%.0f%% named, %.0f%% with lines)",
			   percent_of(usage->own - usage->unnamed, usage->own),
			   percent_of(usage->own - usage->without_line, usage->own));
	put_char(out, '\n');
	put_detail(out, "  found: ", diagnosis.found);
	put_detail(out, "  debug: ", diagnosis.debug_file);
	put_detail(out, "  lacks: ", diagnosis.advice);
	/* A few break in any program, as while it starts. */
	double broken = percent_of(usage->broken_stacks, usage->in_stack);
	AUTO_FREE char *callers = format_string("the callers of %.0f%% of its stacks; record with --call-graph dwarf, "
						"or build it and them with -fno-omit-frame-pointer",
						broken);
	put_detail(out, "  lacks: ", broken >= 5 ? callers : NULL);
}

void put_diagnosis(struct buffer *out, const struct survey *survey, bool is_json)
{
	if (!is_json) {
		put_string(out, "   Self   Stacks  Binary\n");
		FOR_EACH (usage, &survey->binaries)
			put_binary(out, usage, survey->samples);
		return;
	}
	struct document document = { out, DOCUMENT_JSON };
	begin_object(&document, NULL);
	add_unsigned(&document, "samples", survey->samples);
	begin_list(&document, "binaries");
	FOR_EACH (usage, &survey->binaries)
		add_binary(&document, usage);
	end_nest(&document);
	end_nest(&document);
}

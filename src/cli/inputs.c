#include "cli/inputs.h"
#include "analysis/folded_input.h"
#include "base/file.h"
#include "base/text.h"

#include <fts.h>
#include <sys/resource.h>

static void close_recording(struct invocation *invocation)
{
	if (invocation->session && invocation->options.search.store && invocation->session->catalog.has_added_images) {
		session_retire(invocation->session);
		vector_push(&invocation->retired, MOVE(invocation->session));
	}
	session_close(&invocation->session);
}

static struct error *check_output(const struct invocation *invocation, const char *path)
{
	if (invocation->output && is_same_file(invocation->output, path))
		return error_usage("the output, %s, is the recording itself", invocation->output);
	return NULL;
}

struct error *open_next_recording(struct invocation *invocation, const char *path)
{
	if (invocation->session)
		gather_findings(invocation->session, &invocation->findings);
	close_recording(invocation);
	TRY(check_output(invocation, path));
	invocation->options.path = path;
	return session_open(&invocation->options, &invocation->session);
}

/* As `perf record --threads` and --kcore write it. */
static bool is_one_recording(const char *directory)
{
	AUTO_FREE char *path = format_string("%s/data", directory);
	AUTO_CLOSE int fd = open_regular(path);
	return fd >= 0;
}

/* One that only has the name is listed too, so that the user hears what is wrong with it. */
static bool looks_like_input(const FTSENT *entry)
{
	const char *name = entry->fts_name;
	AUTO_CLOSE int fd = ends_with(name, ".old") ? -1 : open_regular(entry->fts_path);
	char magic[sizeof("PERFILE2")] = { 0 };
	if (fd >= 0)
		read_fully(fd, magic, sizeof(magic) - 1);
	return !ends_with(name, ".old") &&
	       (starts_with(magic, "PERF") || ends_with(magic, "FREP") || ends_with(name, ".data") ||
		starts_with(name, "perf.data") || ends_with(name, ".tar.zst"));
}

static int compare_entries(const FTSENT **a, const FTSENT **b)
{
	return strverscmp((*a)->fts_name, (*b)->fts_name);
}

static struct error *add_folder(struct invocation *invocation, const char *folder)
{
	size_t before = invocation->inputs.count;
	FTS *tree = fts_open((char *[]){ (char *)folder, NULL }, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR,
			     compare_entries);
	if (!tree)
		return error_from_errno(folder);
	for (FTSENT *entry; (entry = fts_read(tree));) {
		bool is_hidden = entry->fts_level && *entry->fts_name == '.', is_folder = entry->fts_info == FTS_D;
		bool is_input = is_folder ? is_one_recording(entry->fts_path) :
					    entry->fts_info == FTS_DNR ||
						    (entry->fts_info != FTS_DP && looks_like_input(entry));
		if (is_folder && (is_hidden || is_input))
			fts_set(tree, entry, FTS_SKIP);
		if (is_input && !is_hidden && !(is_folder && ends_with(entry->fts_name, ".old")))
			vector_push(&invocation->inputs, arena_string(&invocation->arena, entry->fts_path));
	}
	fts_close(tree);
	return invocation->inputs.count > before ?
		       NULL :
		       error_new("%s: not a perf recording: it is a directory with none in it", folder);
}

static bool is_folded(const struct invocation *invocation, const char *path)
{
	return invocation->reads_folded || (!invocation->options.is_bare_trace && is_folded_file(path));
}

struct error *list_inputs(struct invocation *invocation)
{
	AUTO_FREE string_vector given = invocation->inputs;
	invocation->inputs = (string_vector){ 0 };
	if (!given.count)
		vector_push(&given, "perf.data");
	FOR_EACH (path, &given) {
		struct stat status;
		if (stat(*path, &status) == 0 && S_ISDIR(status.st_mode))
			TRY(add_folder(invocation, *path));
		else
			vector_push(&invocation->inputs, *path);
	}
	FOR_EACH (path, &invocation->inputs)
		TRY(check_output(invocation, *path));
	invocation->needs_merging = invocation->inputs.count > 1 || is_folded(invocation, *invocation->inputs.items);
	return NULL;
}

/* Sessions that lend their binaries to later ones stay open. */
static void share_binaries(struct invocation *invocation)
{
	struct rlimit files;
	if (getrlimit(RLIMIT_NOFILE, &files) == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
	invocation->options.search.store = &invocation->store;
}

static struct error *use_each(struct invocation *invocation,
			      struct error *(*use)(struct invocation *invocation, const char *path, void *context),
			      void *context)
{
	const string_vector *inputs = &invocation->inputs;
	if (inputs->count == 1)
		return use(invocation, *inputs->items, context);
	share_binaries(invocation);
	AUTO_VECTOR(struct error *) errors = { 0 };
	FOR_EACH (path, inputs) {
		struct error *error = use(invocation, *path, context);
		if (error) {
			vector_push(&errors, error);
			close_recording(invocation);
		}
	}
	bool has_result = errors.count < inputs->count;
	for (size_t i = 0; i < errors.count - !has_result; i++) {
		has_result ? add_damage(&invocation->findings, errors.items[i]->message) :
			     say(errors.items[i]->message);
		error_free(errors.items[i]);
	}
	if (has_result && errors.count)
		add_damage(&invocation->findings,
			   arena_format(&invocation->arena, "the result is of the other %zu of %zu files",
					inputs->count - errors.count, inputs->count));
	return has_result ? NULL : *vector_last(&errors);
}

struct user {
	struct error *(*use)(struct invocation *invocation, void *context);
	void *context;
};

static struct error *open_and_use(struct invocation *invocation, const char *path, void *context)
{
	const struct user *user = context;
	/* One that came through a pipe can be opened only once. */
	if (invocation->inputs.count > 1 || !invocation->session)
		TRY(open_next_recording(invocation, path));
	return user->use(invocation, user->context);
}

struct error *use_recordings(struct invocation *invocation,
			     struct error *(*use)(struct invocation *invocation, void *context), void *context)
{
	return use_each(invocation, open_and_use, &(struct user){ use, context });
}

static struct error *merge_input(struct invocation *invocation, const char *path, void *context)
{
	struct merger *merger = context;
	if (is_folded(invocation, path)) {
		if (!filter_is_empty(&invocation->options.filter))
			return error_usage("%s: filters work on samples, and it has only folded stacks", path);
		return merge_folded(merger, path, &invocation->findings);
	}
	TRY(open_next_recording(invocation, path));
	AUTO(profile_free)
	struct profile part = { merger->tally.profile->labels, .memory_limit = merger->tally.profile->memory_limit };
	TRY(build_profile(invocation->session, merger->tally.details, &part, &invocation->findings));
	merger_add(merger, &part);
	return NULL;
}

struct error *read_profile(struct invocation *invocation, unsigned details, struct profile *profile)
{
	const string_vector *inputs = &invocation->inputs;
	details |= invocation->time_details;
	profile->memory_limit = invocation->options.search.memory_limit;
	if (!invocation->needs_merging) {
		if (!invocation->session)
			TRY(open_next_recording(invocation, *inputs->items));
		return build_profile(invocation->session, details, profile, &invocation->findings);
	}
	profile->name =
		inputs->count > 1 ? arena_format(&invocation->arena, "%zu recordings", inputs->count) : *inputs->items;
	AUTO(merger_finish) struct merger merger;
	merger_start(&merger, profile, details & ~WITH_PLACES);
	TRY(use_each(invocation, merge_input, &merger));
	return check_spool(profile);
}

void close_inputs(struct invocation *invocation)
{
	close_recording(invocation);
	store_free(&invocation->store);
	FOR_EACH (session, &invocation->retired)
		session_close(session);
	vector_free(&invocation->retired);
	vector_free(&invocation->inputs);
}

#include "binary/debuginfod.h"

#include "base/file.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>

#define FUNCTION(library, name) ((__typeof__(name) *)dlsym(library, #name))

char *debuginfod_fetch(const struct perfsift_build_id *id, bool wants_debug_file)
{
	const char *servers = getenv(DEBUGINFOD_URLS_ENV_VAR);
	if (!id->size || !servers || !*servers)
		return NULL;
	/* Not linked, because loading its thirty libraries takes longer than a small report does. */
	void *library = dlopen(DEBUGINFOD_SONAME, RTLD_LAZY | RTLD_NODELETE);
	debuginfod_client *client = library ? FUNCTION(library, debuginfod_begin)() : NULL;
	if (!client)
		return NULL;
	char *path = NULL;
	AUTO_CLOSE int fd =
		(wants_debug_file ? FUNCTION(library, debuginfod_find_debuginfo) :
				    FUNCTION(library, debuginfod_find_executable))(client, id->bytes, id->size, &path);
	FUNCTION(library, debuginfod_end)(client);
	dlclose(library);
	return fd >= 0 ? path : NULL;
}

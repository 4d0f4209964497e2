/* What QEMU calls. Distributions ship no header for its plugin interface, whose version 1 this is. */
#include "capture/plugin/plugin.h"

#include "base/map.h"
#include "base/memory.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

typedef void (*execution_callback)(unsigned cpu, void *data);

void qemu_plugin_register_vcpu_tb_trans_cb(u64 id, void (*callback)(u64 id, void *block));
void qemu_plugin_register_vcpu_tb_exec_cb(void *block, execution_callback callback, int flags, void *data);
void qemu_plugin_register_vcpu_insn_exec_cb(void *instruction, execution_callback callback, int flags, void *data);
void qemu_plugin_register_vcpu_syscall_cb(u64 id,
					  void (*callback)(u64, unsigned, i64, u64, u64, u64, u64, u64, u64, u64, u64));
void qemu_plugin_register_vcpu_syscall_ret_cb(u64 id, void (*callback)(u64, unsigned, i64, i64));
size_t qemu_plugin_tb_n_insns(const void *block);
void *qemu_plugin_tb_get_insn(const void *block, size_t index);
u64 qemu_plugin_insn_vaddr(const void *instruction);
void *qemu_plugin_insn_haddr(const void *instruction);
size_t qemu_plugin_insn_size(const void *instruction);
const void *qemu_plugin_insn_data(const void *instruction);
EXPORTED int qemu_plugin_install(u64 id, const char *const *target_name, int argc, char **argv);

EXPORTED int qemu_plugin_version = 1;

struct plugin plugin;

static const struct guest {
	i64 sigaction, sigreturn, mmap, mremap, prctl, clone, clone3, fork, vfork, exit, exit_group;
} x86_64 = { 13, 15, 9, 25, 157, 56, 435, 57, 58, 60, 231 },
  arm64 = { 134, 139, 222, 216, 167, 220, 435, 220, 220, 93, 94 }, *guest;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER; /* for the two maps */
static MAP(struct translated *) blocks; /* the latest at each address */
static MAP(bool) handlers;
static u64 host_offset;
static _Thread_local u64 new_action;

/* QEMU translates again whenever it has flushed its cache, and the old block may still be in use. */
static struct translated *keep_block(struct translated block)
{
	pthread_mutex_lock(&mutex);
	struct translated **kept = map_at(&blocks, block.start);
	if (!*kept || memcmp(*kept, &block, offsetof(struct translated, kind) + 1) != 0)
		*kept = memcpy(NEW(struct translated), &block, sizeof(block));
	struct translated *result = *kept;
	result->is_handler = map_find(&handlers, block.start);
	pthread_mutex_unlock(&mutex);
	return result;
}

static void translate(u64 id, void *translation)
{
	size_t count = qemu_plugin_tb_n_insns(translation);
	const void *first = qemu_plugin_tb_get_insn(translation, 0),
		   *last = qemu_plugin_tb_get_insn(translation, count - 1);
	const u8 *code = qemu_plugin_insn_data(last);
	size_t size = qemu_plugin_insn_size(last);
	/* An instruction that goes on in the next page is cut short here, and starts the next block. */
	struct instruction decoded = guest == &arm64 ? decode_arm64(code, size) : decode_x86(code, size, 64);
	struct translated block = { qemu_plugin_insn_vaddr(first), qemu_plugin_insn_vaddr(last), .count = count };
	block.end = block.last + decoded.size;
	block.target = block.end + decoded.distance;
	block.kind = decoded.kind == STEP_INVALID ? STEP_PLAIN : decoded.kind;
	if (qemu_plugin_insn_haddr(first))
		host_offset = (uintptr_t)qemu_plugin_insn_haddr(first) - block.start;
	if (plugin.channel->is_closed)
		return;
	note_code(this_thread(), block.start, block.start + host_offset);
	qemu_plugin_register_vcpu_tb_exec_cb(translation, enter_block, 0, keep_block(block));
	for (size_t i = 0; plugin.trigger && i < count; i++) {
		void *instruction = qemu_plugin_tb_get_insn(translation, i);
		if (qemu_plugin_insn_vaddr(instruction) == plugin.trigger && (i + 1 < count || decoded.size))
			qemu_plugin_register_vcpu_insn_exec_cb(
				instruction, hit_trigger, 0,
				(void *)plugin.trigger); /* NOLINT(performance-no-int-to-ptr) */
	}
}

static void note_name(struct thread *thread)
{
	char name[sizeof(thread->name)] = { 0 };
	prctl(PR_GET_NAME, name);
	if (thread->slot && strcmp(name, thread->name) != 0) {
		memcpy(thread->slot->message.text, memcpy(thread->name, name, sizeof(name)), sizeof(name));
		send_message(thread, SAY_NAME);
	}
}

static void begin_syscall(u64 id, unsigned cpu, i64 number, u64 a1, u64 a2, u64 a3, u64 a4, u64 a5, u64 a6, u64 a7,
			  u64 a8)
{
	struct thread *thread = this_thread();
	enter_syscall(thread, number == guest->sigreturn);
	new_action = a2;
	if (number == guest->exit || number == guest->exit_group)
		note_name(thread);
	if (number == guest->clone || number == guest->clone3 || number == guest->fork || number == guest->vfork) {
		plugin.parent_pid = getpid();
		plugin.parent_tid = gettid();
	}
}

static void note_handler(u64 address)
{
	pthread_mutex_lock(&mutex);
	*map_at(&handlers, address) = true;
	struct translated **block = map_find(&blocks, address);
	if (block)
		(*block)->is_handler = true;
	pthread_mutex_unlock(&mutex);
}

static void end_syscall(u64 id, unsigned cpu, i64 number, i64 result)
{
	if (number == guest->mmap || number == guest->mremap)
		plugin.mapping_epoch++;
	else if (number == guest->prctl)
		note_name(this_thread());
	else if (number == guest->sigaction && new_action && !result)
		note_handler(*(const u64 *)(new_action + host_offset)); /* NOLINT(performance-no-int-to-ptr) */
}

static void lock_for_fork(void)
{
	pthread_mutex_lock(&mutex);
}

static void unlock_after_fork(void)
{
	pthread_mutex_unlock(&mutex);
}

static void start_child(void)
{
	unlock_after_fork();
	forget_this_thread();
}

/* QEMU's information starts with the name of its target. The one argument is the channel's descriptor. */
int qemu_plugin_install(u64 id, const char *const *target_name, int argc, char **argv)
{
	int fd = argc == 1 && strncmp(argv[0], "fd=", 3) == 0 ? (int)strtol(argv[0] + 3, NULL, 10) : -1;
	struct stat status;
	if (fstat(fd, &status) != 0 || (plugin.channel = mmap(NULL, status.st_size, PROT_READ | PROT_WRITE,
							      MAP_SHARED | MAP_NORESERVE, fd, 0)) == MAP_FAILED)
		return -1;
	close(fd);
	madvise(plugin.channel, status.st_size, MADV_DONTDUMP);
	guest = strcmp(*target_name, "aarch64") == 0 ? &arm64 : &x86_64;
	prctl(PR_SET_NAME, plugin.channel->name);
	pthread_atfork(lock_for_fork, unlock_after_fork, start_child);
	qemu_plugin_register_vcpu_tb_trans_cb(id, translate);
	qemu_plugin_register_vcpu_syscall_cb(id, begin_syscall);
	qemu_plugin_register_vcpu_syscall_ret_cb(id, end_syscall);
	return 0;
}

// SPDX-License-Identifier: GPL-2.0-only
/*
 * A JVMTI agent that writes /tmp/jit-PID.dump: compiled methods with their lines and inlined
 * methods, stubs and the interpreter. Each function is written at once and whole, so a killed JVM
 * loses nothing. It prints nothing, and no failure of its own stops the JVM.
 *
 * It lives in another program, so it uses nothing of ours, and its one state is a global. That may
 * have any C library, so it uses only the symbols in tests/shell/lib/libc-symbols.txt.
 */
#include <elf.h>
#include <fcntl.h>
#include <jvmti.h>
#include <jvmticmlr.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/types.h"
#include "format/jit-marker.h"
#include "format/jitdump-inlines.h"

#define JITDUMP_MAGIC	    0x4a695444
#define JIT_CODE_LOAD	    0
#define JIT_CODE_DEBUG_INFO 2
#define HEADER_SIZE	    40
#define PREFIX_SIZE	    16
/* The JVM tells of a method from a queue, by when the code has been running for a while. */
#define QUEUE_DELAY_NS (50 * NSEC_PER_MSEC)

#if defined(__x86_64__)
#define ELF_MACHINE EM_X86_64
#elif defined(__aarch64__)
#define ELF_MACHINE EM_AARCH64
#else
#define ELF_MACHINE EM_NONE
#endif

static struct {
	pthread_mutex_t lock;
	int fd;
	u64 loads;
	long replayer; /* the thread that is being told of what was compiled before we came */
} dump = { PTHREAD_MUTEX_INITIALIZER, -1, 0, 0 };

/* Bytes that are collected in memory. */
struct bytes {
	FILE *stream;
	char *data;
	size_t size;
};

struct method {
	jmethodID id;
	char *name, *file;
	jvmtiLineNumberEntry *lines;
	jint nr_lines;
};

/* The methods in one compilation. */
struct methods {
	jvmtiEnv *jvmti;
	struct method *items;
	u32 nr;
};

static bool bytes__open(struct bytes *bytes)
{
	bytes->stream = open_memstream(&bytes->data, &bytes->size);
	return bytes->stream;
}

static bool bytes__close(struct bytes *bytes)
{
	bool whole = bytes->stream && !ferror(bytes->stream);

	return bytes->stream && !fclose(bytes->stream) && whole;
}

static void put_u32(FILE *out, u32 value)
{
	fwrite(&value, sizeof(value), 1, out);
}

static void put_u64(FILE *out, u64 value)
{
	fwrite(&value, sizeof(value), 1, out);
}

static void put_string(FILE *out, const char *text)
{
	fwrite(text, strlen(text) + 1, 1, out);
}

static u64 now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * NSEC_PER_SEC + time.tv_nsec;
}

static void put_prefix(FILE *out, u32 type, size_t body_size, u64 time)
{
	put_u32(out, type);
	put_u32(out, PREFIX_SIZE + body_size);
	put_u64(out, time);
}

/* Nothing may follow a part of a record, so a failure ends the dump. */
static void dump__write(struct bytes *bytes)
{
	bool whole = bytes__close(bytes);

	pthread_mutex_lock(&dump.lock);
	if (whole && dump.fd >= 0 &&
	    TEMP_FAILURE_RETRY(write(dump.fd, bytes->data, bytes->size)) != (ssize_t)bytes->size) {
		close(dump.fd);
		dump.fd = -1;
	}
	pthread_mutex_unlock(&dump.lock);
	free(bytes->data);
}

static u64 dump__next_index(void)
{
	u64 index;

	pthread_mutex_lock(&dump.lock);
	index = ++dump.loads;
	pthread_mutex_unlock(&dump.lock);
	return index;
}

static void put_load(FILE *out, const char *name, const void *code, jint size, u64 time)
{
	put_prefix(out, JIT_CODE_LOAD, 40 + strlen(name) + 1 + size, time);
	put_u32(out, getpid());
	put_u32(out, syscall(SYS_gettid));
	put_u64(out, (uintptr_t)code);
	put_u64(out, (uintptr_t)code);
	put_u64(out, size);
	put_u64(out, dump__next_index());
	put_string(out, name);
	fwrite(code, size, 1, out);
}

static void release(jvmtiEnv *jvmti, void *memory)
{
	(*jvmti)->Deallocate(jvmti, memory);
}

/* "Lcom/app/Hot;inner(I)J" in "com/app/Hot.java". What cannot be found stays NULL. */
static void method__describe(struct method *method, jvmtiEnv *jvmti)
{
	char *name = NULL, *signature = NULL, *owner = NULL, *source = NULL;
	jclass class;

	if (!(*jvmti)->GetMethodName(jvmti, method->id, &name, &signature, NULL) &&
	    !(*jvmti)->GetMethodDeclaringClass(jvmti, method->id, &class) &&
	    !(*jvmti)->GetClassSignature(jvmti, class, &owner, NULL)) {
		const char *slash = strrchr(owner, '/');

		if (asprintf(&method->name, "%s%s%s", owner, name, signature) < 0)
			method->name = NULL;
		if (!(*jvmti)->GetSourceFileName(jvmti, class, &source) &&
		    asprintf(&method->file, "%.*s%s", slash ? (int)(slash - owner) : 0, owner + 1,
			     source) < 0)
			method->file = NULL;
		if ((*jvmti)->GetLineNumberTable(jvmti, method->id, &method->nr_lines,
						 &method->lines))
			method->nr_lines = 0;
	}
	release(jvmti, name);
	release(jvmti, signature);
	release(jvmti, owner);
	release(jvmti, source);
}

/* The line of the last entry at or before the bytecode @index; entries come in any order. */
static u32 method__line(const struct method *method, jint index)
{
	const jvmtiLineNumberEntry *best = NULL;

	for (jint i = 0; i < method->nr_lines; i++) {
		const jvmtiLineNumberEntry *entry = &method->lines[i];

		if (entry->start_location <= max(index, 0) &&
		    (!best || entry->start_location > best->start_location))
			best = entry;
	}
	return best ? best->line_number : 0;
}

/* Valid until the next call; NULL if memory has run out. */
static const struct method *methods__find(struct methods *methods, jmethodID id)
{
	struct method *items;

	for (u32 i = 0; i < methods->nr; i++) {
		if (methods->items[i].id == id)
			return &methods->items[i];
	}
	items = realloc(methods->items, (methods->nr + 1) * sizeof(*items));
	if (!items)
		return NULL;
	methods->items = items;
	items[methods->nr] = (struct method){ .id = id };
	method__describe(&items[methods->nr], methods->jvmti);
	return &items[methods->nr++];
}

static void methods__exit(struct methods *methods)
{
	for (u32 i = 0; i < methods->nr; i++) {
		free(methods->items[i].name);
		free(methods->items[i].file);
		release(methods->jvmti, methods->items[i].lines);
	}
	free(methods->items);
}

/* Writes the range up to @end, which has the frames of @stack. Returns false if it cannot. */
static bool put_range(FILE *lines, FILE *ranges, struct methods *methods, const PCStackInfo *stack,
		      uintptr_t start, u32 end)
{
	put_u32(ranges, end);
	put_u32(ranges, stack->numstackframes);
	for (jint depth = 0; depth < stack->numstackframes; depth++) {
		const struct method *method = methods__find(methods, stack->methods[depth]);
		u32 line;

		if (!method)
			return false;
		line = stack->bcis ? method__line(method, stack->bcis[depth]) : 0;
		put_u32(ranges, method - methods->items);
		put_u32(ranges, line);
		if (depth)
			continue;
		put_u64(lines, start);
		put_u32(lines, line);
		put_u32(lines, 0);
		put_string(lines, method->file ?: "");
	}
	return true;
}

/*
 * Each of the JVM's entries describes the code that ends at its address. What was compiled before
 * we came has them only at safepoints, where they are right for just the last byte of a call.
 * Returns how many ranges there are.
 */
static u64 put_ranges(FILE *lines, FILE *ranges, struct methods *methods,
		      const jvmtiCompiledMethodLoadInlineRecord *record, uintptr_t code)
{
	bool is_old = __atomic_load_n(&dump.replayer, __ATOMIC_RELAXED) == syscall(SYS_gettid);
	jmethodID id = methods->items->id;
	const PCStackInfo itself = { .numstackframes = 1, .methods = &id };
	uintptr_t start = code;
	u64 nr = 0;

	for (jint i = 0; i < record->numpcs; i++) {
		const PCStackInfo *stack = &record->pcinfo[i];
		uintptr_t end = (uintptr_t)stack->pc;

		if (end <= start || stack->numstackframes <= 0)
			continue;
		if (is_old && start < end - 1) {
			nr += put_range(lines, ranges, methods, &itself, start, end - 1 - code);
			start = end - 1;
		}
		if (!put_range(lines, ranges, methods, stack, start, end - code))
			return 0;
		start = end;
		nr++;
	}
	return nr + (nr && put_range(lines, ranges, methods, &itself, start, UINT32_MAX));
}

static void put_debug_info(FILE *out, struct methods *methods,
			   const jvmtiCompiledMethodLoadInlineRecord *record, const void *code,
			   u64 time)
{
	struct bytes lines = { 0 }, ranges = { 0 }, names = { 0 };
	bool whole = bytes__open(&lines) && bytes__open(&ranges) && bytes__open(&names);
	u64 nr = whole ? put_ranges(lines.stream, ranges.stream, methods, record, (uintptr_t)code) :
			 0;

	if (nr) {
		put_u32(names.stream, methods->nr);
		for (u32 i = 0; i < methods->nr; i++) {
			put_string(names.stream, methods->items[i].name ?: "");
			put_string(names.stream, methods->items[i].file ?: "");
		}
	}
	whole &= bytes__close(&lines);
	whole &= bytes__close(&ranges);
	whole &= bytes__close(&names);
	if (whole && nr) {
		size_t inlines = methods->nr > 1 ? names.size + ranges.size : 0;

		put_prefix(out, JIT_CODE_DEBUG_INFO, 16 + lines.size + (inlines ? inlines + 12 : 0),
			   time);
		put_u64(out, (uintptr_t)code);
		put_u64(out, nr);
		fwrite(lines.data, lines.size, 1, out);
		if (inlines) {
			fwrite(names.data, names.size, 1, out);
			fwrite(ranges.data, ranges.size, 1, out);
			put_u32(out, inlines);
			put_u64(out, JITDUMP_INLINES_MAGIC);
		}
	}
	free(lines.data);
	free(ranges.data);
	free(names.data);
}

static void JNICALL on_method(jvmtiEnv *jvmti, jmethodID id, jint size, const void *code,
			      jint map_length __maybe_unused,
			      const jvmtiAddrLocationMap *map __maybe_unused,
			      const void *compile_info)
{
	const jvmtiCompiledMethodLoadRecordHeader *header = compile_info;
	struct methods methods = { .jvmti = jvmti };
	const struct method *method = methods__find(&methods, id);
	u64 time = now() - QUEUE_DELAY_NS;
	struct bytes out = { 0 };

	while (header && header->kind != JVMTI_CMLR_INLINE_INFO)
		header = header->next;
	if (method && method->name && bytes__open(&out)) {
		if (header)
			put_debug_info(out.stream, &methods, (const void *)header, code, time);
		put_load(out.stream, methods.items->name, code, size, time);
		dump__write(&out);
	}
	methods__exit(&methods);
}

static void JNICALL on_stub(jvmtiEnv *jvmti __maybe_unused, const char *name, const void *code,
			    jint size)
{
	struct bytes out = { 0 };
	char title[256];

	snprintf(title, sizeof(title), "%s%s", strcmp(name, "Interpreter") ? "Stub:" : "", name);
	if (size > 0 && bytes__open(&out)) {
		put_load(out.stream, title, code, size, now());
		dump__write(&out);
	}
}

/* The executable mapping is what tells a recording of the dump. */
static bool dump__open(void)
{
	struct bytes out = { 0 };
	char path[40];

	snprintf(path, sizeof(path), "/tmp/jit-%d.dump", getpid());
	unlink(path);
	dump.fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (dump.fd < 0 || !bytes__open(&out))
		return false;
	put_u32(out.stream, JITDUMP_MAGIC);
	put_u32(out.stream, 1);
	put_u32(out.stream, HEADER_SIZE);
	put_u32(out.stream, ELF_MACHINE);
	put_u32(out.stream, 0);
	put_u32(out.stream, getpid());
	put_u64(out.stream, now());
	put_u64(out.stream, 0);
	dump__write(&out);
	return mmap(NULL, getpagesize(), PROT_READ | PROT_EXEC, MAP_PRIVATE, dump.fd, 0) !=
		       MAP_FAILED ||
	       map_stand_in(dump.fd, path);
}

static jvmtiEnv *start(JavaVM *vm)
{
	const jvmtiCapabilities capabilities = { .can_generate_compiled_method_load_events = 1,
						 .can_get_line_numbers = 1,
						 .can_get_source_file_name = 1 };
	const jvmtiEventCallbacks callbacks = { .CompiledMethodLoad = on_method,
						.DynamicCodeGenerated = on_stub };
	jvmtiEnv *jvmti;

	if (dump.fd >= 0 || (*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_0) ||
	    (*jvmti)->AddCapabilities(jvmti, &capabilities) || !dump__open() ||
	    (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof(callbacks)))
		return NULL;
	(*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_COMPILED_METHOD_LOAD,
					   NULL);
	(*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_DYNAMIC_CODE_GENERATED,
					   NULL);
	return jvmti;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): jvmti.h declares it so */
JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options __maybe_unused,
				    void *reserved __maybe_unused)
{
	start(vm);
	return JNI_OK;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): jvmti.h declares it so */
JNIEXPORT jint JNICALL Agent_OnAttach(JavaVM *vm, char *options __maybe_unused,
				      void *reserved __maybe_unused)
{
	jvmtiEnv *jvmti = start(vm);

	if (!jvmti)
		return JNI_ERR;
	(*jvmti)->GenerateEvents(jvmti, JVMTI_EVENT_DYNAMIC_CODE_GENERATED);
	__atomic_store_n(&dump.replayer, syscall(SYS_gettid), __ATOMIC_RELAXED);
	(*jvmti)->GenerateEvents(jvmti, JVMTI_EVENT_COMPILED_METHOD_LOAD);
	return JNI_OK;
}

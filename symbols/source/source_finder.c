#include "symbols/source/source_finder.h"

#include "base/workers.h"
#include "cache/server.h"
#include "symbols/index/sources.h"
#include "symbols/load/request.h"
#include "symbols/source/checksum.h"
#include "symbols/source/source_search.h"

struct answer {
	struct source_search search;
	struct source_text text;
	struct arena arena;
	bool is_complete;
};

typedef VECTOR(struct answer *) answer_list;

struct source_finder {
	const struct search_context *context;
	struct source_servers servers;
	answer_list answers;
	struct map answer_of_request;
	VECTOR(struct build_time) build_times;
	struct map build_time_of_module;
};

struct symfold_error *source_finder_create(const struct search_context *context,
					   struct source_finder **out)
{
	SCOPED(source_finder_destroy) struct source_finder *finder = NULL;
	TRY(ALLOCATE(finder, 1));
	finder->context = context;
	const struct symbol_options *options = &context->options;
	struct source_server_options servers = {
		.urls = options->source_servers.items,
		.url_count = options->source_servers.count,
		.servers = &options->servers,
		.offline = options->offline,
		.retry_misses = options->retry_misses,
	};
	if (!options->no_symbols)
		TRY(source_servers_init(&finder->servers, &servers, context->finder, context->cache,
					context->monitor));
	*out = TAKE(finder);
	return NULL;
}

void source_finder_destroy(struct source_finder *finder)
{
	if (!finder)
		return;
	VECTOR_FOR_EACH(answer, &finder->answers) {
		source_text_deinit(&(*answer)->text);
		arena_deinit(&(*answer)->arena);
		free(*answer);
	}
	vector_deinit(&finder->answers);
	map_deinit(&finder->answer_of_request);
	vector_deinit(&finder->build_times);
	map_deinit(&finder->build_time_of_module);
	source_servers_deinit(&finder->servers);
	free(finder);
}

static const struct index *index_of(const struct source_request *request)
{
	return request->symbols ? module_symbols_index(request->symbols) : NULL;
}

static uint64_t module_key_of(const struct source_request *request)
{
	return hash_bytes(
		bytes_of_string(request->module_path),
		hash_pair((uintptr_t)index_of(request), (uint64_t)request->recorded_unix_ns));
}

static struct symfold_error *find_build_time(struct source_finder *finder,
					     const struct source_request *request,
					     struct build_time *out)
{
	uint32_t known = map_find_id(&finder->build_time_of_module, module_key_of(request));
	if (known != NO_ID) {
		*out = finder->build_times.items[known];
		return NULL;
	}
	TRY(build_time_find(finder->context, index_info(index_of(request)), request->module_path,
			    request->recorded_unix_ns, out));
	TRY(vector_push(&finder->build_times, *out));
	return map_set(&finder->build_time_of_module, module_key_of(request),
		       finder->build_times.count - 1);
}

static struct symfold_error *begin_answer(struct source_finder *finder,
					  const struct source_request *request, struct answer **out)
{
	SCOPED(free) struct answer *created = NULL;
	TRY(ALLOCATE(created, 1));
	TRY(vector_push(&finder->answers, created));
	struct answer *answer = *out = TAKE(created);
	struct source_search *search = &answer->search;
	const char *path;
	TRY(arena_copy(&answer->arena, bytes_of_string(request->path), &path));
	*search = (struct source_search){
		.context = finder->context,
		.servers = &finder->servers,
		.index = index_of(request),
		.record = {.path = bytes_of_string(path)},
		.text = &answer->text,
		.arena = &answer->arena,
	};
	if (!search->index)
		return NULL;
	TRY(index_find_source(search->index, bytes_of_string(path), &search->record));
	if (checksum_is_recorded(&search->record))
		return NULL;
	TRY(find_build_time(finder, request, &search->build_time));
	return build_time_consult_original(index_info(search->index), request->module_path,
					   search->record.build_directory, &search->build_time);
}

static struct symfold_error *search_task(void *context, size_t index)
{
	struct answer *answer = ((answer_list *)context)->items[index];
	TRY(monitor_check(answer->search.context->monitor) ?: source_search_run(&answer->search));
	answer->is_complete = true;
	return NULL;
}

struct symfold_error *source_finder_get(struct source_finder *finder,
					struct source_request *requests, size_t count)
{
	SCOPED_VALUE(vector_deinit) answer_list answers = {0};
	SCOPED_VALUE(vector_deinit) answer_list pending = {0};
	size_t first_new = finder->answers.count;
	for (const struct source_request *request = requests; request < requests + count;
	     request++) {
		uint64_t key = hash_bytes(bytes_of_string(request->path), module_key_of(request));
		uint32_t known = map_find_id(&finder->answer_of_request, key);
		struct answer *answer = known == NO_ID ? NULL : finder->answers.items[known];
		// An earlier search may have been cancelled.
		if (!answer || (known < first_new && !answer->is_complete)) {
			TRY(begin_answer(finder, request, &answer));
			TRY(map_set(&finder->answer_of_request, key, finder->answers.count - 1));
			TRY(vector_push(&pending, answer));
		}
		TRY(vector_push(&answers, answer));
	}
	TRY(workers_run(SERVER_PARALLEL_REQUESTS, pending.count, search_task, &pending));
	for (size_t i = 0; i < count; i++) {
		requests[i].text = &answers.items[i]->text;
		requests[i].is_kept = answers.items[i]->search.is_kept;
	}
	return NULL;
}

#include "model/process_table.h"

void process_table_deinit(struct process_table *table)
{
	vector_deinit(&table->processes);
	vector_deinit(&table->threads);
	map_deinit(&table->current_process);
	map_deinit(&table->current_thread);
}

static struct symfold_error *start_process(struct process_table *table, uint32_t pid,
					   int64_t start_ns, uint32_t *out)
{
	*out = (uint32_t)table->processes.count;
	struct process process = {
		.pid = pid, .forked_from = NO_ID, .start_ns = start_ns, .end_ns = INT64_MAX};
	TRY(vector_push(&table->processes, process));
	return map_set(&table->current_process, pid, *out);
}

struct symfold_error *process_table_process(struct process_table *table, uint32_t pid,
					    uint32_t *out)
{
	*out = map_find_id(&table->current_process, pid);
	return *out == NO_ID ? start_process(table, pid, 0, out) : NULL;
}

static struct symfold_error *start_thread(struct process_table *table, uint32_t pid, uint32_t tid,
					  int64_t start_ns, uint32_t *out)
{
	struct thread thread = {.tid = tid, .start_ns = start_ns, .end_ns = INT64_MAX};
	// Without pids, as in the default text of `perf script`, no two threads are known to be
	// kin.
	if (pid == NO_ID && tid != NO_ID && table->trace->names_threads)
		TRY(start_process(table, pid, start_ns, &thread.process));
	else
		TRY(process_table_process(table, pid, &thread.process));
	*out = (uint32_t)table->threads.count;
	TRY(vector_push(&table->threads, thread));
	// One tid can be live in two processes: .NET traces of containers, and "no thread".
	TRY(map_set(&table->current_thread, map_key(pid, tid), *out));
	return map_set(&table->current_thread, map_key(NO_ID, tid), *out);
}

struct symfold_error *process_table_thread(struct process_table *table, uint32_t pid, uint32_t tid,
					   uint32_t *out)
{
	*out = map_find_id(&table->current_thread, map_key(pid, tid));
	if (*out != NO_ID && (pid == NO_ID || table->threads.items[*out].process ==
						      map_find_id(&table->current_process, pid)))
		return NULL;
	return start_thread(table, pid, tid, 0, out);
}

static struct symfold_error *rename_to(struct process_table *table, struct bytes text,
				       uint32_t *name)
{
	return text.size ? string_pool_intern(&table->trace->strings, text, name) : NULL;
}

static struct symfold_error *apply_process(struct process_table *table, const struct event *event)
{
	uint32_t index;
	if (event->action == ACTION_START) {
		uint32_t parent = NO_ID;
		if (event->process.forked)
			parent = map_find_id(&table->current_process, event->process.parent_pid);
		TRY(start_process(table, event->pid, event->time_ns, &index));
		table->processes.items[index].forked_from = parent;
		if (parent != NO_ID)
			table->processes.items[index].name = table->processes.items[parent].name;
	} else {
		TRY(process_table_process(table, event->pid, &index));
	}
	struct process *process = &table->processes.items[index];
	if (event->action == ACTION_END)
		process->end_ns = event->time_ns;
	TRY(rename_to(table, event->process.name, &process->name));
	return rename_to(table, event->process.command_line, &process->command_line);
}

static struct symfold_error *apply_thread(struct process_table *table, const struct event *event)
{
	uint32_t index;
	if (event->action == ACTION_START) {
		uint32_t parent = NO_ID;
		if (event->thread.parent_tid != NO_ID)
			parent = map_find_id(&table->current_thread,
					     map_key(NO_ID, event->thread.parent_tid));
		TRY(start_thread(table, event->pid, event->tid, event->time_ns, &index));
		if (parent != NO_ID)
			table->threads.items[index].name = table->threads.items[parent].name;
	} else {
		TRY(process_table_thread(table, event->pid, event->tid, &index));
	}
	struct thread *thread = &table->threads.items[index];
	if (event->action == ACTION_END)
		thread->end_ns = event->time_ns;
	TRY(rename_to(table, event->thread.name, &thread->name));

	// On Linux a process goes by its main thread's name, or else by any thread's.
	struct process *process = &table->processes.items[thread->process];
	if (table->trace->names_threads && thread->name && thread->tid != NO_ID &&
	    (thread->tid == process->pid || process->pid == NO_ID || !process->name))
		process->name = thread->name;
	if (table->trace->names_threads && event->action == ACTION_END)
		thread->last_process_name = process->name;
	return NULL;
}

struct symfold_error *process_table_apply(struct process_table *table, const struct event *event)
{
	if (event->kind == EVENT_PROCESS)
		return apply_process(table, event);
	return event->kind == EVENT_THREAD ? apply_thread(table, event) : NULL;
}

uint32_t process_table_program_name(const struct process_table *table, uint32_t thread_index,
				    uint32_t thread_name)
{
	const struct thread *thread = &table->threads.items[thread_index];
	const struct process *process = &table->processes.items[thread->process];
	bool is_main = thread->tid == process->pid || process->pid == NO_ID;
	if (table->trace->names_threads && is_main && thread_name)
		return thread_name;
	return thread->last_process_name ?: process->name;
}

bool process_table_selects(const struct process_table *table, const struct selection *selection,
			   uint32_t thread_index)
{
	const struct thread *thread = &table->threads.items[thread_index];
	const struct process *process = &table->processes.items[thread->process];
	const struct string_pool *strings = &table->trace->strings;
	return selection_has_ids(selection, process->pid, thread->tid) &&
	       selection_has_name(
		       selection, string_pool_text(strings, process->name),
		       string_pool_text(strings, table->trace->names_threads ? thread->name : 0));
}

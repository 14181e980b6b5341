#include "symbolize/addresses.h"

#include "base/text.h"
#include "symbolize/bulk_lookup.h"

enum { SHOWN_WORD_BYTES = 40 };

struct question {
	struct pooled_module *module; // NULL if `text` cannot be understood
	uint64_t address;
	struct bytes text; // otherwise the module's name, if the line gave one
	size_t line;
};

struct session {
	const struct conversation *conversation;
	const struct address_options *options;
	struct pooled_module *own_module; // of this round, once it is needed
	VECTOR(struct question) questions;
	size_t line, bad_count;
	bool has_begun;
	struct report *report; // NULL for text
	source_frames frames;
	struct buffer label, fault, first_fault;
};

static void session_deinit(struct session *session)
{
	vector_deinit(&session->questions);
	report_destroy(session->report);
	vector_deinit(&session->frames);
	buffer_deinit(&session->label);
	buffer_deinit(&session->fault);
	buffer_deinit(&session->first_fault);
}

static struct symfold_error *get_own_module(struct session *session)
{
	return session->own_module
		       ? NULL
		       : module_pool_get(session->conversation->pool, session->options->module,
					 &session->own_module);
}

static struct symfold_error *ask(struct session *session, struct question question)
{
	question.line = session->line;
	if (question.module)
		TRY(module_pool_want(session->conversation->pool, question.module,
				     question.address));
	return vector_push(&session->questions, question);
}

static struct bytes first_word(struct bytes line)
{
	return bytes_head(line, MIN_OF(bytes_find(line, ' '), bytes_find(line, '\t')));
}

static struct symfold_error *read_addresses(struct session *session, struct bytes line)
{
	TRY(get_own_module(session));
	while (line.size) {
		struct bytes word = first_word(line);
		struct question question = {session->own_module};
		if (!text_parse_hex(word, &question.address))
			question = (struct question){.text = word};
		TRY(ask(session, question));
		line = text_trim(bytes_skip(line, word.size));
	}
	return NULL;
}

// `MODULE+0xOFFSET` or `MODULE ADDRESS`. A path may hold blanks and plus signs itself.
static bool parse_place(struct bytes line, struct bytes *module, uint64_t *address)
{
	size_t start = line.size;
	while (start && !strchr(" \t+", line.data[start - 1]))
		start--;
	*module = text_trim(bytes_head(line, start ? start - 1 : 0));
	if (module->size > 2 && module->data[0] == '"' && bytes_ends_with(*module, "\""))
		*module = bytes_of(module->data + 1, module->size - 2);
	return module->size && bytes_find(*module, 0) == module->size &&
	       text_parse_hex(bytes_skip(line, start), address);
}

static struct symfold_error *read_line(void *state, struct bytes line)
{
	struct session *session = state;
	line = text_trim(session->line++ ? line : text_without_byte_order_mark(line));
	if (!line.size)
		return NULL;
	struct question question = {0};
	// The usual line is one address, which this parses only once.
	if (session->own_module && text_parse_hex(line, &question.address))
		return ask(session, (struct question){session->own_module, question.address});
	if (session->options->module && text_parse_hex(first_word(line), &question.address))
		return read_addresses(session, line);
	if (!parse_place(line, &question.text, &question.address))
		return ask(session, (struct question){.text = line});
	struct module_reference reference = {.name = question.text, .follows_changes = true};
	TRY(module_pool_get(session->conversation->pool, &reference, &question.module));
	return ask(session, question);
}

static void write_text_frame(struct output *output, struct bytes label,
			     const struct source_frame *frame, bool is_inlined)
{
	output_write(output, label);
	output_char(output, ' ');
	output_write(output, frame->function.size ? frame->function : BYTES_LITERAL("??"));
	if (frame->file.size) {
		output_string(output, " at ");
		output_write(output, frame->file);
	}
	if (frame->file.size && frame->line) {
		output_char(output, ':');
		output_u64(output, frame->line);
	}
	output_string(output, frame->ambiguous ? " (folded with others)" : "");
	output_string(output, is_inlined ? " (inlined)\n" : "\n");
}

static struct symfold_error *write_text(struct session *session, const struct question *question)
{
	struct output *output = session->conversation->output;
	struct buffer *label = &session->label;
	if (buffer_size(&session->fault)) {
		output_printf(output, "error: %s\n", buffer_string(&session->fault));
		return NULL;
	}
	buffer_clear(label);
	if (question->text.size) {
		text_append_clean(label, question->text);
		buffer_append_char(label, '+');
	}
	value_append(label, value_address(question->address), false);
	if (!session->frames.count)
		write_text_frame(output, buffer_bytes(label), &(struct source_frame){0}, false);
	VECTOR_FOR_EACH(frame, &session->frames)
		write_text_frame(output, buffer_bytes(label), frame,
				 frame != vector_last(&session->frames));
	return buffer_check(label);
}

static struct value optional_bytes(struct bytes text)
{
	return text.size ? value_bytes(text) : value_null();
}

static struct value line_of(const struct source_frame *frame)
{
	return frame->line ? value_id(frame->line) : value_null();
}

static struct value address_of(const struct question *question)
{
	return question->module ? value_address(question->address) : value_null();
}

static void write_json_row(struct session *session, const struct question *question)
{
	struct json *json =
		report_begin_row(session->report, (struct value[]){address_of(question)});
	if (question->module && question->text.size)
		json_bytes(json, "module", question->text);
	if (buffer_size(&session->fault))
		json_bytes(json, "error", buffer_bytes(&session->fault));
	json_begin_array(json, "frames");
	VECTOR_FOR_EACH(frame, &session->frames) {
		json_begin_object(json, NULL);
		value_write_json(json, "function", optional_bytes(frame->function));
		value_write_json(json, "file", optional_bytes(frame->file));
		value_write_json(json, "line", line_of(frame));
		if (frame->ambiguous)
			json_bool(json, "ambiguous", true);
		json_end_object(json);
	}
	json_end_array(json);
	report_end_row(session->report);
}

static void write_csv_rows(struct session *session, const struct question *question)
{
	struct value address = address_of(question), none = value_null();
	struct value module = question->module ? optional_bytes(question->text) : none;
	if (!session->frames.count)
		REPORT_ROW(session->report, address, none, none, none, none, module,
			   optional_bytes(buffer_bytes(&session->fault)));
	VECTOR_FOR_EACH(frame, &session->frames)
		REPORT_ROW(session->report, address, optional_bytes(frame->function),
			   optional_bytes(frame->file), line_of(frame),
			   value_bool(frame != vector_last(&session->frames)), module, none);
}

static struct symfold_error *require_own_module(struct session *session)
{
	struct module_pool *pool = session->conversation->pool;
	TRY(get_own_module(session));
	TRY(module_pool_load_outline(pool, session->own_module));
	if (!session->own_module->error)
		return NULL;
	const struct symbol_request *answer = &session->own_module->wanted.request;
	for (size_t i = 0; i < answer->tried_count; i++) {
		if (strcmp(answer->tried[i], answer->reason) != 0)
			monitor_note(pool->monitor, "tried %s", answer->tried[i]);
	}
	return error_copy(session->own_module->error);
}

static struct symfold_error *begin(struct session *session)
{
	enum { JSON_COLUMNS = 1, COLUMNS_FOR_ONE_MODULE = 5 };
	static const struct report_column columns[] = {
		{"address"}, {"function"}, {"file"}, {"line"}, {"inlined"}, {"module"}, {"error"},
	};
	const struct address_options *options = session->options;
	if (session->has_begun)
		return NULL;
	session->has_begun = true;
	if (options->module)
		TRY(require_own_module(session));
	if (options->format == REPORT_TEXT)
		return NULL;

	const struct symbol_request *own = options->module ? &session->own_module->wanted.request
							   : &(struct symbol_request){0};
	SCOPED_VALUE(buffer_deinit) struct buffer id = {0};
	identity_append(&id, &own->id);
	TRY(buffer_check(&id));
	TRY(report_create(session->conversation->output, options->format, &session->report));
	report_field(session->report, "id", NULL, optional_bytes(buffer_bytes(&id)));
	report_field(session->report, "symbols", NULL, value_text(own->source));
	// JSON nests the frames.
	size_t count = options->format == REPORT_JSON ? JSON_COLUMNS
		       : options->module	      ? COLUMNS_FOR_ONE_MODULE
						      : ARRAY_LENGTH(columns);
	report_begin_table(session->report,
			   (struct report_table){"addresses", NULL, columns, count});
	return NULL;
}

static struct symfold_error *describe_fault(struct session *session,
					    const struct question *question)
{
	struct buffer *fault = &session->fault;
	if (!session->conversation->word_count)
		buffer_printf(fault, "line %zu: ", question->line);
	if (question->module) {
		text_append_clean(fault, bytes_of_string(error_message(question->module->error)));
	} else {
		buffer_append_char(fault, '\'');
		text_append_clean(fault, bytes_head(question->text, SHOWN_WORD_BYTES));
		buffer_append_string(fault,
				     session->options->module
					     ? "' is not a hexadecimal address"
					     : "' is neither MODULE+0xOFFSET nor MODULE ADDRESS");
	}
	if (!session->bad_count++)
		buffer_append(&session->first_fault, buffer_bytes(fault));
	return buffer_check(fault) ?: buffer_check(&session->first_fault);
}

static bool has_answer(const struct question *question)
{
	return question->module && !question->module->error;
}

// The session's frames must be those of the question.
static struct symfold_error *write_answer(struct session *session, const struct question *question)
{
	buffer_clear(&session->fault);
	if (!has_answer(question))
		TRY(describe_fault(session, question));
	if (!session->report)
		return write_text(session, question) ?: output_check(session->conversation->output);
	if (session->options->format == REPORT_JSON)
		write_json_row(session, question);
	else
		write_csv_rows(session, question);
	return report_check(session->report);
}

static struct symfold_error *answer_one(struct session *session, const struct question *question)
{
	session->frames.count = 0;
	if (has_answer(question))
		TRY(pooled_module_look_up(question->module, &session->conversation->pool->names,
					  question->address, session->options->no_inlines,
					  &session->frames));
	return write_answer(session, question);
}

static struct symfold_error *answer_in_bulk(struct session *session,
					    const struct question *questions, size_t count)
{
	SCOPED_VALUE(bulk_lookup_deinit)
	struct bulk_lookup bulk = {.pool = session->conversation->pool,
				   .no_inlines = session->options->no_inlines};
	for (size_t i = 0; i < count; i++)
		TRY(bulk_lookup_add(&bulk, has_answer(&questions[i]) ? questions[i].module : NULL,
				    questions[i].address));
	TRY(bulk_lookup_run(&bulk));
	for (size_t i = 0; i < count; i++) {
		TRY(bulk_lookup_frames(&bulk, i, &session->frames));
		TRY(write_answer(session, &questions[i]));
	}
	return NULL;
}

static struct symfold_error *answer_lines(void *state)
{
	struct session *session = state;
	TRY(begin(session));
	for (size_t done = 0; done < session->questions.count;) {
		const struct question *next = &session->questions.items[done];
		size_t left = session->questions.count - done;
		size_t count = left < BULK_LOOKUP_FEWEST ? 1 : MIN_OF(left, BULK_LOOKUP_MOST);
		TRY(count == 1 ? answer_one(session, next) : answer_in_bulk(session, next, count));
		done += count;
	}
	session->questions.count = 0;
	session->own_module = NULL;
	return NULL;
}

struct symfold_error *addresses_answer(const struct conversation *conversation,
				       const struct address_options *options,
				       struct symfold_error **complaint_out)
{
	static const struct protocol protocol = {read_line, answer_lines};
	SCOPED_VALUE(session_deinit) struct session session = {conversation, options};
	TRY(conversation_hold(conversation, &protocol, &session));
	TRY(begin(&session));
	if (session.report) {
		report_end_table(session.report);
		TRY(report_finish(session.report));
	}
	if (session.bad_count > 1)
		buffer_printf(&session.first_fault, " (and %zu more without an answer)",
			      session.bad_count - 1);
	if (session.bad_count)
		*complaint_out = error_create(ERROR_DAMAGED, "%s%s",
					      conversation->word_count ? "" : "standard input, ",
					      buffer_string(&session.first_fault));
	return NULL;
}

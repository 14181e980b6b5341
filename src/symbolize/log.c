#include "symbolize/log.h"

#include <inttypes.h>

#include "base/text.h"
#include "symbolize/log_parser.h"

enum { SMALLEST_PAGE_BYTES = 4096 };

struct site {
	struct log_frame frame; // its module and build id are no longer valid
	struct pooled_module *module;
	uint64_t address;
};

struct line {
	struct bytes text, ending;
	size_t site_count;
};

struct session {
	const struct conversation *conversation;
	bool no_inlines, has_read;
	// The last frame was the kernel's return from a signal, so the next is where that struck.
	bool follows_signal;
	struct log_parser *parser;
	log_frames parsed;
	VECTOR(struct line) lines;
	VECTOR(struct site) sites;
	source_frames frames;
	struct buffer name;
};

static void session_deinit(struct session *session)
{
	log_parser_destroy(session->parser);
	vector_deinit(&session->parsed);
	vector_deinit(&session->lines);
	vector_deinit(&session->sites);
	vector_deinit(&session->frames);
	buffer_deinit(&session->name);
}

static struct symfold_error *get_module(struct session *session, const struct log_frame *frame,
					bool needs_symbol_tables, struct pooled_module **out)
{
	struct module_pool *pool = session->conversation->pool;
	struct module_reference reference = {.name = frame->module,
					     .id = frame->build_id,
					     .is_logged = true,
					     .wants_details = needs_symbol_tables,
					     .follows_changes = true};
	TRY(module_pool_get(pool, &reference, out));
	return needs_symbol_tables ? module_pool_load_outline(pool, *out) : NULL;
}

// A name may have several versions. The one that ran lies at the same place in its page as the
// log's address says, since modules are loaded at the start of a page.
static bool place_after_symbol(const struct index *index, const struct log_frame *frame,
			       uint64_t *out)
{
	bool is_found = false;
	for (int table = SYMBOLS_EXPORTED; table >= SYMBOLS_FULL && !is_found; table--) {
		struct table_symbol symbol;
		for (size_t position = 0;
		     index_next_symbol_named(index, table, frame->symbol, &position, &symbol);) {
			uint64_t address = symbol.start + frame->offset;
			if ((frame->run_address - address) % SMALLEST_PAGE_BYTES)
				continue;
			if (is_found && address != *out)
				return false;
			is_found = true;
			*out = address;
		}
	}
	return is_found;
}

// Leaves `*module_out` NULL if the frame has no place in its module.
static struct symfold_error *place(struct session *session, const struct log_frame *frame,
				   struct pooled_module **module_out, uint64_t *address_out)
{
	struct pooled_module *module, *tables;
	TRY(get_module(session, frame, frame->kind == LOG_DATA, &module));
	*address_out = frame->offset;
	if (frame->origin == ORIGIN_LOADED) {
		*address_out += module->lowest_address;
	} else if (frame->origin == ORIGIN_LINKED && frame->offset >= module->image_base) {
		*address_out -= module->image_base;
	} else if (frame->origin == ORIGIN_SYMBOL && !module->error) {
		TRY(get_module(session, frame, true, &tables));
		if (!tables->error &&
		    !place_after_symbol(module_symbols_index(pooled_module_symbols(tables)), frame,
					address_out))
			return NULL;
	}
	*module_out = module;
	return NULL;
}

static struct symfold_error *add_site(struct session *session, const struct log_frame *frame)
{
	struct module_pool *pool = session->conversation->pool;
	struct site site = {*frame};
	if (frame->kind != LOG_MANGLED_NAME)
		TRY(place(session, frame, &site.module, &site.address));
	if (site.module && frame->kind == LOG_CODE) {
		TRY(module_pool_want(pool, site.module, site.address));
		if (frame->is_return_address)
			TRY(module_pool_want(pool, site.module, site.address - 1));
	}
	return vector_push(&session->sites, site);
}

static struct symfold_error *read_line(void *state, struct bytes whole)
{
	struct session *session = state;
	if (!session->has_read &&
	    (bytes_starts_with(whole, "\xff\xfe") || bytes_starts_with(whole, "\xfe\xff")))
		monitor_warn(session->conversation->pool->monitor,
			     "the log is in UTF-16, so no frame is found; convert it with iconv");
	session->has_read = true;
	struct bytes text = bytes_without_suffix(bytes_without_suffix(whole, "\n"), "\r");
	TRY(log_parser_read(session->parser, text, &session->parsed));
	VECTOR_FOR_EACH(frame, &session->parsed)
		TRY(add_site(session, frame));
	return vector_push(&session->lines, (struct line){text, bytes_skip(whole, text.size),
							  session->parsed.count});
}

static struct symfold_error *name_symbol(struct session *session, struct bytes name,
					 uint64_t offset)
{
	buffer_clear(&session->name);
	function_name_append(&session->name, name, session->conversation->pool->names.style);
	if (offset)
		buffer_printf(&session->name, "+%#" PRIx64, offset);
	text_clean(&session->name);
	TRY(buffer_check(&session->name));
	return vector_push(&session->frames, (struct source_frame){buffer_bytes(&session->name)});
}

static struct symfold_error *look_up_data(struct session *session, const struct site *site)
{
	const struct index *index = module_symbols_index(pooled_module_symbols(site->module));
	struct table_symbol symbol;
	for (int table = 0; table < SYMBOL_TABLE_COUNT; table++) {
		if (index_find_symbol(index, table, site->address, &symbol) && symbol.is_sized)
			return name_symbol(session, symbol.name, site->address - symbol.start);
	}
	return NULL;
}

// Leaves the site's names in `session->frames`; none if its text should stay as it is.
static struct symfold_error *look_up(struct session *session, const struct site *site)
{
	struct module_pool *pool = session->conversation->pool;
	source_frames *frames = &session->frames;
	bool is_call = site->frame.is_return_address && !session->follows_signal;
	session->follows_signal = false;
	frames->count = 0;
	if (site->frame.kind == LOG_MANGLED_NAME)
		return name_symbol(session, site->frame.symbol, 0);
	if (site->module && !site->frame.is_doubtful)
		module_pool_warn(pool, site->module);
	if (!site->module || site->module->error)
		return NULL;
	if (site->frame.kind == LOG_DATA)
		return look_up_data(session, site);

	TRY(pooled_module_look_up(site->module, &pool->names, site->address - is_call,
				  session->no_inlines, frames));
	if (!frames->count)
		return NULL;
	struct bytes function = frames->items[0].function;
	session->follows_signal =
		bytes_is(function, "__restore_rt") || bytes_is(function, "__kernel_rt_sigreturn");
	if (site->frame.has_name && !frames->items[0].file.size)
		frames->count = 0;
	return NULL;
}

static void write_name(struct output *output, const struct source_frame *frame)
{
	output_write(output, frame->function);
	if (!frame->file.size)
		return;
	output_char(output, ' ');
	output_write(output, frame->file);
	if (frame->line) {
		output_char(output, ':');
		output_u64(output, frame->line);
	}
}

// Writes the line from `from` through the site, and gives where it goes on.
static size_t write_site(struct output *output, struct bytes line, size_t from,
			 const struct log_frame *site, const struct source_frame *frames,
			 size_t count)
{
	output_write(output, bytes_skip(bytes_head(line, site->start), from));
	if (site->number.size) {
		output_char(output, '#');
		output_write(output, site->number);
		output_char(output, ' ');
	}
	if (site->kind == LOG_CODE) {
		output_write(output, site->address);
		output_string(output, site->omits_in ? " " : " in ");
	}
	for (size_t i = 0; i < count; i++) {
		output_string(output, i ? ", inlined in " : "");
		write_name(output, &frames[i]);
	}
	return frames->file.size ? site->end : site->short_end;
}

static struct symfold_error *write_line(struct session *session, const struct line *line,
					const struct site *sites)
{
	struct output *output = session->conversation->output;
	size_t from = 0;
	session->follows_signal &= line->site_count > 0;
	for (size_t i = 0; i < line->site_count; i++) {
		const struct log_frame *site = &sites[i].frame;
		TRY(look_up(session, &sites[i]));
		const struct source_frame *frames = session->frames.items;
		size_t count = session->frames.count;
		for (; count > 1 && site->is_in_stack && line->site_count == 1; count--) {
			size_t end = write_site(output, line->text, 0, site, frames++, 1);
			output_write(output, bytes_skip(line->text, end));
			output_write(output,
				     line->ending.size ? line->ending : BYTES_LITERAL("\n"));
		}
		if (count)
			from = write_site(output, line->text, from, site, frames, count);
	}
	output_write(output, bytes_skip(line->text, from));
	output_write(output, line->ending);
	return NULL;
}

static struct symfold_error *answer_lines(void *state)
{
	struct session *session = state;
	size_t first = 0;
	VECTOR_FOR_EACH(line, &session->lines) {
		TRY(write_line(session, line,
			       line->site_count ? &session->sites.items[first] : NULL));
		first += line->site_count;
	}
	session->lines.count = session->sites.count = 0;
	return NULL;
}

struct symfold_error *log_annotate(const struct conversation *conversation, bool no_inlines)
{
	static const struct protocol protocol = {read_line, answer_lines};
	SCOPED_VALUE(session_deinit) struct session session = {conversation, no_inlines};
	TRY(log_parser_create(&session.parser));
	return conversation_hold(conversation, &protocol, &session);
}

// Gives the frames before the files and line numbers that their code has after. Two builds are
// often made in different folders, so files are paired by the functions in them.
#include "base/text.h"
#include "query/lineup/line_match.h"
#include "query/lineup/merged.h"
#include "query/lineup/pairing.h"

struct file_pair {
	uint32_t after; // the file's name there
	const struct source_text *text, *text_after;
	u32_vector lines; // from line_match(); empty if numbers are all that is known
};

struct lines {
	struct merged *merged;
	const struct source_provider *sources;
	struct map examples[DIFF_SIDE_COUNT]; // by file: one of its frames
	struct map new_names;		      // of files
	VECTOR(struct file_pair) pairs;	      // one for each of the examples before
};

static void lines_deinit(struct lines *lines)
{
	for (size_t side = 0; side < DIFF_SIDE_COUNT; side++)
		map_deinit(&lines->examples[side]);
	map_deinit(&lines->new_names);
	VECTOR_FOR_EACH(pair, &lines->pairs)
		vector_deinit(&pair->lines);
	vector_deinit(&lines->pairs);
}

static double score_file(const void *context, const struct pair *pair)
{
	struct bytes old = text_base_name(merged_name(context, pair->names[DIFF_BEFORE]));
	struct bytes new = text_base_name(merged_name(context, pair->names[DIFF_AFTER]));
	return pair->overlap > 0 ? pair->overlap + pair->resemblance + bytes_equal(old, new) : 0;
}

static struct symfold_error *pair_files(struct lines *lines)
{
	const struct merged *merged = lines->merged;
	for (uint32_t id = 0; id < merged->frames.count; id++) {
		const struct frame *frame = &merged->frames.items[id];
		if (frame->file && frame->line)
			TRY(map_set(&lines->examples[merged_side_of(merged, id)], frame->file, id));
	}
	SCOPED_VALUE(pairing_deinit) struct pairing pairing = {0};
	for (uint32_t id = 0; id < merged->frames.count; id++) {
		const struct frame *frame = &merged->frames.items[id];
		if (frame->file && frame->line &&
		    !(map_find(&lines->examples[DIFF_BEFORE], frame->file) &&
		      map_find(&lines->examples[DIFF_AFTER], frame->file)))
			TRY(pairing_add(&pairing, merged_side_of(merged, id), frame->file,
					frame->name, 1));
	}
	return pairing_solve(&pairing, &merged->profile->names, score_file, merged,
			     &lines->new_names);
}

static const struct view *source_of(const struct merged *merged, uint32_t id,
				    const struct frame **frame_out)
{
	struct diff_source source = merged->facts->sources.items[id];
	const struct view *view = merged->input->views[source.run];
	*frame_out = &view->frames[source.frame];
	return view;
}

static struct symfold_error *find_text(const struct lines *lines, uint32_t id,
				       const struct source_text **out)
{
	const struct frame *frame;
	const struct view *view = source_of(lines->merged, id, &frame);
	return lines->sources->find(lines->sources->context, view->profile, frame->module,
				    (const char *)view->names[frame->file].data, out);
}

static struct bytes build_of(const struct merged *merged, uint32_t id)
{
	const struct frame *frame;
	const struct view *view = source_of(merged, id, &frame);
	return view->names[frame->module == NO_ID ? 0
						  : view->profile->modules.items[frame->module].id];
}

static struct symfold_error *match_file(struct lines *lines, uint32_t file, uint32_t example,
					struct file_pair *out)
{
	struct merged *merged = lines->merged;
	uint32_t new_name = map_find_id(&lines->new_names, file);
	out->after = new_name == NO_ID ? file : new_name;
	TRY(find_text(lines, example, &out->text));
	uint32_t example_after = map_find_id(&lines->examples[DIFF_AFTER], out->after);
	struct bytes build = build_of(merged, example);
	if (example_after == NO_ID ||
	    (build.size && bytes_equal(build, build_of(merged, example_after))))
		return NULL;
	const struct source_text *text_after;
	TRY(find_text(lines, example_after, &text_after));
	out->text_after = text_after;
	if (out->text->evidence && text_after->evidence)
		return line_match(out->text, text_after, &out->lines);
	struct diff_facts *facts = merged->facts;
	if (facts->files_by_number++)
		return NULL;
	facts->first_file_by_number = out->text->evidence ? out->after : file;
	facts->its_text = out->text->evidence ? text_after : out->text;
	return NULL;
}

static struct symfold_error *keep_text(struct merged *merged, uint32_t id,
				       const struct source_text *text, uint32_t line)
{
	return string_pool_intern(&merged->profile->names,
				  text_trim(bytes_of_string(source_text_line(text, line))),
				  &merged->facts->sources.items[id].line_text);
}

// A deleted line keeps its old number, under a file name that says so.
static struct symfold_error *move_frame(struct merged *merged, uint32_t id,
					const struct file_pair *pair)
{
	struct frame *frame = &merged->frames.items[id];
	frame->file = pair->after;
	if (!pair->lines.count)
		return keep_text(merged, id, pair->text_after ?: pair->text, frame->line);
	if (frame->line < pair->lines.count && pair->lines.items[frame->line]) {
		frame->line = pair->lines.items[frame->line];
		return keep_text(merged, id, pair->text_after, frame->line);
	}
	TRY(keep_text(merged, id, pair->text, frame->line));
	buffer_clear(&merged->text);
	buffer_printf(&merged->text, "%s (before)", merged_name(merged, frame->file).data);
	return merged_add_text(merged, &frame->file);
}

struct symfold_error *lineup_lines(struct merged *merged, const struct source_provider *sources)
{
	SCOPED_VALUE(lines_deinit) struct lines lines = {merged, sources};
	TRY(pair_files(&lines));
	SCOPED_VALUE(map_deinit) struct map places = {0};
	VECTOR_FOR_EACH(entry, &lines.examples[DIFF_BEFORE].entries) {
		TRY(map_set(&places, entry->key, lines.pairs.count));
		TRY(vector_push(&lines.pairs, (struct file_pair){0}));
		TRY(match_file(&lines, (uint32_t)entry->key, (uint32_t)entry->value,
			       vector_last(&lines.pairs)));
	}
	for (uint32_t id = 0; id < merged->frames.count; id++) {
		const struct frame *frame = &merged->frames.items[id];
		if (!frame->file || !frame->line)
			continue;
		if (merged_side_of(merged, id) == DIFF_BEFORE) {
			TRY(move_frame(merged, id,
				       &lines.pairs.items[map_find_id(&places, frame->file)]));
			continue;
		}
		const struct source_text *text;
		TRY(find_text(&lines, map_find_id(&lines.examples[DIFF_AFTER], frame->file),
			      &text));
		TRY(keep_text(merged, id, text, frame->line));
	}
	return NULL;
}

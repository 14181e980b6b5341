// The table is cut into pieces, and each piece's size once expanded is counted. No piece then moves
// towards the start, so what it overwrites is its own locations and those of later pieces. One
// thread copies the locations aside from the last piece to the first, and any thread expands a
// piece as soon as that has been copied.
#include "profile/stack_expansion.h"

#include "base/lookahead.h"

enum { FRAMES_PER_PIECE = 32768, SLOTS_PER_JOB = 4 };

// Where a piece starts.
struct boundary {
	size_t stack, location, frame;
};

struct slot {
	size_t piece;
	u32_vector locations;
};

struct expander {
	const struct stack_expansion *job;
	VECTOR(struct boundary) boundaries; // one more than there are pieces
	VECTOR(struct slot) slots;
	struct lookahead *lookahead;
};

static void expander_deinit(struct expander *expander)
{
	lookahead_destroy(expander->lookahead);
	VECTOR_FOR_EACH(slot, &expander->slots)
		vector_deinit(&slot->locations);
	vector_deinit(&expander->slots);
	vector_deinit(&expander->boundaries);
}

struct expansion expansion_of(const u32_vector *frames, uint32_t start)
{
	struct expansion expansion = {.start = start, .count = (uint32_t)frames->count - start};
	for (size_t i = 0; i < MIN_OF(expansion.count, SHORT_EXPANSION); i++)
		expansion.head[i] = frames->items[start + i];
	return expansion;
}

static bool shrinks_anywhere(const struct stack_expansion *job)
{
	bool shrinks = job->drops_locations;
	for (size_t id = 0; id < stack_table_count(job->stacks); id++)
		shrinks |= !job->stack_weights[id];
	return shrinks;
}

// Drops the stacks that have no weight, and the locations that have no frames.
static void compact(const struct stack_expansion *job)
{
	struct stack_table *stacks = job->stacks;
	uint32_t *locations = stacks->frames.items;
	size_t read = 0, written = 0;
	for (size_t id = 0; id < stacks->ends.count; id++) {
		size_t end = stacks->ends.items[id];
		if (!job->stack_weights[id])
			read = end;
		for (; read < end; read++) {
			uint32_t count = job->expansions[locations[read]].count;
			locations[written] = locations[read];
			written += count > 0;
		}
		stacks->ends.items[id] = written;
	}
	stacks->frames.count = written;
}

static struct symfold_error *cut_pieces(struct expander *expander)
{
	const struct stack_table *stacks = expander->job->stacks;
	struct boundary next = {0};
	TRY(vector_push(&expander->boundaries, next));
	while (next.stack < stacks->ends.count) {
		size_t wanted = next.location + FRAMES_PER_PIECE;
		size_t short_of_it = VECTOR_PARTITION(end, &stacks->ends, *end < wanted);
		next.stack = MIN_OF(short_of_it + 1, stacks->ends.count);
		next.location = stacks->ends.items[next.stack - 1];
		TRY(vector_push(&expander->boundaries, next));
	}
	return NULL;
}

// Leaves the piece's count of frames in the boundary after it.
static struct symfold_error *count_frames(void *context, size_t piece)
{
	const struct expander *expander = context;
	struct boundary *boundary = &expander->boundaries.items[piece];
	const uint32_t *locations = expander->job->stacks->frames.items;
	size_t count = 0;
	for (size_t i = boundary[0].location; i < boundary[1].location; i++)
		count += expander->job->expansions[locations[i]].count;
	boundary[1].frame = count;
	return NULL;
}

static struct symfold_error *expand_piece(void *context, size_t slot_index)
{
	const struct expander *expander = context;
	const struct slot *slot = &expander->slots.items[slot_index];
	const struct boundary first = expander->boundaries.items[slot->piece];
	const struct boundary next = expander->boundaries.items[slot->piece + 1];
	const struct stack_expansion job = *expander->job;
	const uint32_t *locations = slot->locations.items;
	uint32_t *frames = job.stacks->frames.items;
	size_t *ends = job.stacks->ends.items;
	size_t read = 0, written = first.frame;
	for (size_t id = first.stack; id < next.stack; id++) {
		for (size_t end = ends[id] - first.location; read < end; read++) {
			const struct expansion *expansion = &job.expansions[locations[read]];
			size_t count = expansion->count;
			if (UNLIKELY(count > SHORT_EXPANSION ||
				     written + SHORT_EXPANSION > next.frame))
				memcpy(frames + written, job.frames + expansion->start,
				       count * sizeof(*frames));
			else
				memcpy(frames + written, expansion->head, sizeof(expansion->head));
			written += count;
		}
		ends[id] = written;
	}
	return NULL;
}

static struct symfold_error *submit_piece(struct expander *expander, size_t piece)
{
	uint32_t index = lookahead_free_slot(expander->lookahead);
	if (index == NO_ID)
		TRY(lookahead_take(expander->lookahead, &index));
	const struct boundary *boundary = &expander->boundaries.items[piece];
	struct slot *slot = &expander->slots.items[index];
	slot->piece = piece;
	slot->locations.count = 0;
	TRY(vector_append(&slot->locations,
			  expander->job->stacks->frames.items + boundary[0].location,
			  boundary[1].location - boundary[0].location));
	lookahead_submit(expander->lookahead);
	return NULL;
}

struct symfold_error *stack_expansion_run(const struct stack_expansion *job)
{
	if (shrinks_anywhere(job))
		compact(job);
	SCOPED_VALUE(expander_deinit) struct expander expander = {.job = job};
	TRY(cut_pieces(&expander));
	size_t piece_count = expander.boundaries.count - 1;
	unsigned jobs = piece_count > SLOTS_PER_JOB ? workers_count(job->jobs) : 1;
	TRY(workers_run(jobs, piece_count, count_frames, &expander));
	for (size_t i = 0; i < piece_count; i++)
		expander.boundaries.items[i + 1].frame += expander.boundaries.items[i].frame;
	u32_vector *frames = &job->stacks->frames;
	size_t frame_count = vector_last(&expander.boundaries)->frame;
	TRY(vector_reserve(frames, frame_count - frames->count));
	frames->count = frame_count;

	TRY(vector_resize(&expander.slots, jobs > 1 ? SLOTS_PER_JOB * jobs : 1));
	TRY(lookahead_create(jobs, expander.slots.count, expand_piece, &expander,
			     &expander.lookahead));
	for (size_t piece = piece_count; piece--;)
		TRY(submit_piece(&expander, piece));
	for (uint32_t slot; lookahead_pending(expander.lookahead);)
		TRY(lookahead_take(expander.lookahead, &slot));
	return NULL;
}

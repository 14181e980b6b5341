#include "write/palette.h"

#include <math.h>

#include "base/buffer.h"
#include "base/hash.h"
#include "model/event.h"
#include "query/totals.h"

// A range of colours, all light enough to carry dark text. Hues are in degrees.
struct shades {
	double first_hue, last_hue, saturation, lightness;
};

struct palette {
	const char *name;
	struct shades shades;
	bool by_module;
};

static const struct shades kinds[] = {
	[CODE_USER] = {8, 46, 0.90, 0.64},	 [CODE_INLINED] = {176, 196, 0.60, 0.68},
	[CODE_JIT] = {90, 135, 0.52, 0.62},	 [CODE_KERNEL] = {228, 262, 0.72, 0.78},
	[CODE_WAITING] = {198, 218, 0.78, 0.72}, [CODE_STATE_UNKNOWN] = {0, 0, 0, 0.70},
	[CODE_NONE] = {210, 210, 0.08, 0.80},
};

static const struct palette palettes[] = {
	{"module", .by_module = true},	    {"hot", {0, 55, 0.92, 0.60}},
	{"mem", {100, 165, 0.60, 0.58}},    {"io", {200, 250, 0.66, 0.74}},
	{"red", {350, 370, 0.85, 0.70}},    {"orange", {22, 38, 0.92, 0.62}},
	{"yellow", {48, 60, 0.80, 0.60}},   {"green", {105, 135, 0.55, 0.62}},
	{"aqua", {172, 192, 0.60, 0.62}},   {"blue", {208, 230, 0.80, 0.74}},
	{"purple", {272, 300, 0.60, 0.74}}, {"gray", {0, 0, 0, 0.76}},
};

struct symfold_error *palette_find(const char *name, const struct palette **out)
{
	*out = NULL;
	if (!strcmp(name, "code"))
		return NULL;
	SCOPED_VALUE(buffer_deinit) struct buffer known = {0};
	for (size_t i = 0; i < ARRAY_LENGTH(palettes); i++) {
		if (!strcmp(name, palettes[i].name)) {
			*out = &palettes[i];
			return NULL;
		}
		buffer_printf(&known, ", %s", palettes[i].name);
	}
	return error_create(ERROR_USAGE, "no palette '%s'; there are code%s", name,
			    buffer_string(&known));
}

bool palette_is_by_module(const struct palette *palette)
{
	return palette && palette->by_module;
}

enum code_kind palette_kind_of(const struct view *view, uint32_t frame)
{
	uint32_t flags = view->frames[frame].flags;
	struct bytes name = view_frame_name(view, frame);
	if (flags & FRAME_ROOT || frame == view->no_frame || bytes_is(name, TRUNCATED_FRAME_NAME))
		return CODE_NONE;
	// What ended a wait is no code. It parts two threads' stacks, as a root does.
	if (bytes_starts_with(name, "[woken by ") || bytes_is(name, "[preempted]") ||
	    bytes_is(name, "[still waiting]") || bytes_is(name, "[waker not recorded]"))
		return CODE_NONE;
	if (flags & FRAME_INLINED || bytes_ends_with(name, "_[i]"))
		return CODE_INLINED;
	if (flags & FRAME_KERNEL || bytes_ends_with(name, "_[k]"))
		return CODE_KERNEL;
	return flags & FRAME_JIT || bytes_ends_with(name, "_[j]") ? CODE_JIT : CODE_USER;
}

const char *palette_kind_name(enum code_kind kind, const struct view *view)
{
	static const char *const names[] = {
		[CODE_USER] = "user",	    [CODE_INLINED] = "inlined",
		[CODE_JIT] = "JIT",	    [CODE_KERNEL] = "kernel",
		[CODE_WAITING] = "waiting", [CODE_STATE_UNKNOWN] = "not known",
		[CODE_NONE] = "not code",
	};
	return kind == CODE_USER && view->tells_waits ? "running" : names[kind];
}

static uint32_t color_of(double hue, double saturation, double lightness)
{
	static const double phases[] = {0, 8, 4}; // of red, green and blue, in twelfths of a turn
	double reach = saturation * fmin(lightness, 1 - lightness);
	uint32_t color = 0;
	for (size_t i = 0; i < ARRAY_LENGTH(phases); i++) {
		double place = fmod(phases[i] + hue / 30, 12);
		double level = lightness - reach * fmax(-1, fmin(fmin(place - 3, 9 - place), 1));
		color = color << 8 | (uint32_t)lround(255 * level);
	}
	return color;
}

// Both places are from 0 to 1.
static uint32_t pick(struct shades shades, double hue_place, double lightness_place)
{
	return color_of(shades.first_hue + (shades.last_hue - shades.first_hue) * hue_place,
			shades.saturation, shades.lightness + 0.12 * (lightness_place - 0.5));
}

uint32_t palette_color(const struct palette *palette, const struct view *view, uint32_t frame)
{
	enum code_kind kind = palette_kind_of(view, frame);
	// The cool colours of other kinds would be taken for waiting, and grey for an unknown
	// state.
	if (view->tells_waits)
		kind = CODE_USER;
	if (kind == CODE_NONE)
		return palette_color_of_kind(kind);
	uint64_t hash = hash_bytes(view_frame_name(view, frame), 0);
	return pick(palette ? palette->shades : kinds[kind], (uint16_t)hash / 65536.0,
		    (uint16_t)(hash >> 16) / 65536.0);
}

uint32_t palette_color_of_wait(const struct view *view, uint32_t frame)
{
	uint64_t hash = hash_bytes(view_frame_name(view, frame), 0);
	return pick(kinds[CODE_WAITING], (uint16_t)hash / 65536.0,
		    (uint16_t)(hash >> 16) / 65536.0);
}

uint32_t palette_color_of_kind(enum code_kind kind)
{
	return pick(kinds[kind], 0.5, 0.5);
}

uint32_t palette_color_of_change(double change)
{
	if (fabs(change) >= 1)
		return change > 0 ? color_of(345, 0.85, 0.60) : color_of(250, 0.80, 0.70);
	// A share that doubled or halved, a change of one third, is near the full colour.
	double strength = tanh(4 * fabs(change));
	return color_of(change > 0 ? 8 : 208, 0.9 * fmin(1, 6 * strength), 0.90 - 0.24 * strength);
}

static const struct shades other_modules = {35, 35, 0.25, 0.86};

// Neighbours in the list are far apart in colour, since a module takes the next if its own is gone.
static struct shades shades_of_hue(size_t index)
{
	static const double hues[MODULE_HUE_COUNT] = {28, 212, 105, 315, 56, 262, 170, 356};
	return (struct shades){hues[index], hues[index], 0.72, 0.70};
}

uint32_t module_hues_add(struct module_hues *hues, struct bytes module)
{
	size_t index = hash_bytes(module, 0) % MODULE_HUE_COUNT;
	while (hues->modules[index].size)
		index = (index + 1) % MODULE_HUE_COUNT;
	hues->modules[index] = module;
	return pick(shades_of_hue(index), 0.5, 0.5);
}

uint32_t module_hues_color(const struct module_hues *hues, const struct view *view, uint32_t frame)
{
	if (palette_kind_of(view, frame) == CODE_NONE)
		return palette_color_of_kind(CODE_NONE);
	struct bytes module = totals_module_label(view, &view->frames[frame]);
	struct shades shades = other_modules;
	for (size_t i = 0; i < MODULE_HUE_COUNT && module.size; i++) {
		if (bytes_equal(hues->modules[i], module))
			shades = shades_of_hue(i);
	}
	return pick(shades, 0.5, (uint16_t)hash_bytes(view_frame_name(view, frame), 0) / 65536.0);
}

uint32_t module_hues_color_of_others(void)
{
	return pick(other_modules, 0.5, 0.5);
}

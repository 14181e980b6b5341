// The options that `flame` and `diff --format svg` share.
#ifndef SYMFOLD_CLI_FLAME_H
#define SYMFOLD_CLI_FLAME_H

#include "pipeline/option.h"
#include "write/flame.h"

option_parser flame_parse_width; // unsigned

// `base` is the offset of a `struct flame_options` in the command's settings.
// clang-format off
#define FLAME_OPTIONS(base) \
	{"title", "TEXT", "the graph's heading", option_text, \
	 (base) + offsetof(struct flame_options, title)}, \
	{"subtitle", "TEXT", "the line under the heading (the total and the event)", option_text, \
	 (base) + offsetof(struct flame_options, subtitle)}, \
	{"count-name", "TEXT", "what tooltips call the weight (the trace's unit)", option_text, \
	 (base) + offsetof(struct flame_options, count_name)}, \
	{"width", "PIXELS", "a fixed width (else the window's; 1200 as an image)", flame_parse_width, \
	 (base) + offsetof(struct flame_options, width)}, \
	{"min-width", "PIXELS[%]", "leave out narrower frames, which changes no total (0.1)", \
	 flame_parse_least_width, (base)}, \
	{"invert", NULL, "merge stacks from their leaves, so that callers branch out", option_flag, \
	 (base) + offsetof(struct flame_options, invert)}, \
	{"icicle", NULL, "draw from the top down", option_flag, \
	 (base) + offsetof(struct flame_options, icicle)}
// clang-format on

option_parser flame_parse_least_width; // struct flame_options

#endif

// The routes that answer from the traces. Each is a function and one row in routes.c.
#ifndef SYMFOLD_VIEWER_ROUTES_H
#define SYMFOLD_VIEWER_ROUTES_H

#include "viewer/reply.h"

#define JSON_CONTENT_TYPE "application/json"

typedef struct symfold_error *route_writer(struct reply *reply);

struct route {
	const char *path;
	const char *parameters; // besides the view's, separated by spaces
	route_writer *write;
	const char *content_type;
	// For a download, whose size grows with the profile; otherwise NULL.
	const char *file_name;
};

// NULL if there is none.
const struct route *route_find(const char *path);
// `output` is left unfinished.
MUST_USE struct symfold_error *route_answer(const struct route *route, struct explorer *explorer,
					    const struct request *request, struct monitor *monitor,
					    struct output *output);

route_writer route_profile, route_flame, route_top, route_tree, route_callers, route_function,
	route_module, route_annotation, route_timeline, route_lanes, route_chart;

#endif

#include "viewer/routes.h"

#include "write/flame.h"
#include "write/folded.h"
#include "write/modules.h"
#include "write/pprof.h"

// For what a diff does not have: the view of one side.
static struct symfold_error *choose_side(const struct reply *reply, const struct view **out)
{
	*out = reply->request->base ? reply->exploration->base.view
				    : reply->exploration->trace.view;
	return *out ? NULL : error_create(ERROR_USAGE, "--base: this is not a diff");
}

static struct symfold_error *route_modules(struct reply *reply)
{
	const struct view *view;
	TRY(choose_side(reply, &view));
	return modules_write(view, 0, REPORT_JSON, reply->json.output);
}

static struct symfold_error *download_pprof(struct reply *reply)
{
	const struct view *view;
	TRY(choose_side(reply, &view));
	return pprof_write(view, reply->monitor, reply->json.output);
}

static struct symfold_error *download_folded(struct reply *reply)
{
	return folded_write(reply->view, reply->monitor, reply->json.output);
}

static struct symfold_error *download_svg(struct reply *reply)
{
	struct flame_options options = FLAME_DEFAULTS;
	options.invert = reply->request->invert;
	if (reply->view->is_diff) {
		options.path_before = reply->explorer->base.paths.items[0];
		options.path_after = reply->explorer->trace.paths.items[0];
	}
	return flame_write(reply->view, &options, reply->monitor, reply->json.output);
}

static const struct route routes[] = {
	{"api/profile", "search rows", route_profile, JSON_CONTENT_TYPE},
	{"api/flame", "invert zoom width search", route_flame, JSON_CONTENT_TYPE},
	{"api/top", "by sort reverse rows search function", route_top, JSON_CONTENT_TYPE},
	{"api/tree", "invert open function reveal rows search", route_tree, JSON_CONTENT_TYPE},
	{"api/callers", "function rows search", route_callers, JSON_CONTENT_TYPE},
	{"api/function", "function", route_function, JSON_CONTENT_TYPE},
	{"api/module", "module", route_module, JSON_CONTENT_TYPE},
	{"api/annotation", "function", route_annotation, JSON_CONTENT_TYPE},
	{"api/timeline", "width function", route_timeline, JSON_CONTENT_TYPE},
	{"api/lanes", "from to width first rows thread lane find order closed", route_lanes,
	 JSON_CONTENT_TYPE},
	{"api/chart", "from to width first rows thread lane search", route_chart,
	 JSON_CONTENT_TYPE},
	{"api/modules", "base", route_modules, JSON_CONTENT_TYPE},
	{"api/folded", "", download_folded, "text/plain; charset=utf-8", "profile.folded"},
	{"api/svg", "invert", download_svg, "image/svg+xml", "profile.svg"},
	{"api/pprof", "base", download_pprof, "application/octet-stream", "profile.pb.gz"},
};

const struct route *route_find(const char *path)
{
	for (size_t i = 0; i < ARRAY_LENGTH(routes); i++) {
		if (!strcmp(routes[i].path, path))
			return &routes[i];
	}
	return NULL;
}

struct symfold_error *route_answer(const struct route *route, struct explorer *explorer,
				   const struct request *request, struct monitor *monitor,
				   struct output *output)
{
	TRY(request_check(request));
	TRY(monitor_check(monitor));
	struct reply reply = {explorer, request, .monitor = monitor, .json = {output}};
	TRY(explorer_get(explorer, request, monitor, &reply.exploration));
	reply.view = reply.exploration->view;
	struct symfold_error *err = route->write(&reply);
	buffer_deinit(&reply.scratch);
	return err;
}

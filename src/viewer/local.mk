cli_sources += \
	$(answering_sources) \
	src/viewer/assets.c \
	src/viewer/assets.h \
	src/viewer/hang_ups.c \
	src/viewer/hang_ups.h \
	src/viewer/http_server.c \
	src/viewer/http_server.h \
	src/viewer/response.c \
	src/viewer/response.h

page_files = \
	src/viewer/page/actions.js \
	src/viewer/page/api.js \
	src/viewer/page/base.css \
	src/viewer/page/boxes.js \
	src/viewer/page/callers.js \
	src/viewer/page/chart.js \
	src/viewer/page/chart_picture.js \
	src/viewer/page/choosers.js \
	src/viewer/page/code.css \
	src/viewer/page/code.js \
	src/viewer/page/columns.js \
	src/viewer/page/controls.css \
	src/viewer/page/details.css \
	src/viewer/page/details.js \
	src/viewer/page/dom.js \
	src/viewer/page/double_click.js \
	src/viewer/page/exports.js \
	src/viewer/page/flame.js \
	src/viewer/page/flame_picture.js \
	src/viewer/page/focus.js \
	src/viewer/page/format.js \
	src/viewer/page/grid.js \
	src/viewer/page/header.js \
	src/viewer/page/icon.svg \
	src/viewer/page/index.html \
	src/viewer/page/lane.js \
	src/viewer/page/lanes.js \
	src/viewer/page/lists.js \
	src/viewer/page/main.js \
	src/viewer/page/modules.js \
	src/viewer/page/overlays.css \
	src/viewer/page/overlays.js \
	src/viewer/page/pickers.js \
	src/viewer/page/state.js \
	src/viewer/page/table.js \
	src/viewer/page/tables.css \
	src/viewer/page/theme.js \
	src/viewer/page/time.css \
	src/viewer/page/time_bar.js \
	src/viewer/page/time_window.js \
	src/viewer/page/timeline.js \
	src/viewer/page/tree.js \
	src/viewer/page/views.css

embedded_files += $(page_files)

# The bytes of each of the page's files, and a table of them by name, for assets.c.
src/viewer/page_files.inc: Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && { \
		n=0; for file in $(page_files); do n=$$((n + 1)); \
			printf 'static const uint8_t file_%d[] = {\n#include "%s.inc"\n};\n' $$n $$file; \
		done; \
		echo 'static const struct asset assets[] = {'; \
		n=0; for file in $(page_files); do n=$$((n + 1)); \
			printf '{"%s", {file_%d, sizeof(file_%d)}},\n' $$(basename $$file) $$n $$n; \
		done; \
		echo '};'; \
	} > $@.tmp && mv $@.tmp $@
$(symfold_OBJECTS): | src/viewer/page_files.inc
CLEANFILES += src/viewer/page_files.inc

fuzz_targets += \
	tests/fuzz/viewer_request

# What answers requests, apart from HTTP.
answering_sources = \
	src/viewer/exact_patterns.c \
	src/viewer/exact_patterns.h \
	src/viewer/explorer.c \
	src/viewer/explorer.h \
	src/viewer/frame_keys.c \
	src/viewer/frame_keys.h \
	src/viewer/loads.c \
	src/viewer/loads.h \
	src/viewer/messages.c \
	src/viewer/messages.h \
	src/viewer/namesakes.c \
	src/viewer/namesakes.h \
	src/viewer/reply.c \
	src/viewer/reply.h \
	src/viewer/reply_time.c \
	src/viewer/reply_time.h \
	src/viewer/request.c \
	src/viewer/request.h \
	src/viewer/route_annotation.c \
	src/viewer/route_chart.c \
	src/viewer/route_flame.c \
	src/viewer/route_function.c \
	src/viewer/route_lanes.c \
	src/viewer/route_profile.c \
	src/viewer/route_timeline.c \
	src/viewer/route_top.c \
	src/viewer/route_tree.c \
	src/viewer/routes.c \
	src/viewer/routes.h \
	src/viewer/trace_stamp.c \
	src/viewer/trace_stamp.h

tests_fuzz_viewer_request_SOURCES = tests/fuzz/viewer_request.c $(answering_sources)

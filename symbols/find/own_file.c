#include "symbols/find/own_file.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/statfs.h>

#include "base/file.h"
#include "symbols/find/perf_probe.h"

struct file_status {
	uint64_t inode;	 // 0 if there is no file
	int64_t born_ns; // 0 if the file system does not keep it
	int64_t modified_ns, changed_ns;
	bool has_other_links;
};

static struct file_status status_of(const char *path)
{
	struct statx status;
	if (statx(AT_FDCWD, path, 0, STATX_BASIC_STATS | STATX_BTIME, &status))
		return (struct file_status){0};
	return (struct file_status){
		.inode = status.stx_ino,
		.born_ns = status.stx_mask & STATX_BTIME ? date_of_statx(status.stx_btime) : 0,
		.modified_ns = date_of_statx(status.stx_mtime),
		.changed_ns = date_of_statx(status.stx_ctime),
		.has_other_links = status.stx_nlink > 1,
	};
}

// A file system may give a deleted file's inode to the next, as in a rebuild.
static bool inode_was_reused(const struct module *module)
{
	if (!module->inode_generation)
		return false;
	SCOPED_VALUE(fd_close) int fd = -1;
	SCOPED(error_destroy) struct symfold_error *err = file_open_regular(module->path, &fd);
	// File systems write an int, though the request is declared with a long.
	uint32_t generation[2] = {0};
	return !err && !ioctl(fd, FS_IOC_GETVERSION, generation) && generation[0] &&
	       generation[0] != (uint32_t)module->inode_generation;
}

// On an overlay, perf may record the inode of the layer beneath, which stat(2) does not show.
// 0 if that cannot be learnt.
static uint64_t inode_as_perf_sees_it(const struct module *module, const char *path,
				      const struct file_status *file)
{
	struct statfs system;
	bool may_be_hidden = module->inode && module->inode != file->inode &&
			     !statfs(path, &system) && system.f_type == OVERLAYFS_SUPER_MAGIC;
	return may_be_hidden ? perf_probe_inode(path) : file->inode;
}

bool perf_cache_append_directory(struct buffer *out)
{
	const char *chosen = getenv("PERF_BUILDID_DIR"), *home = getenv("HOME");
	if (chosen || home)
		buffer_printf(out, "%s%s", chosen ?: home, chosen ? "" : "/.debug");
	return chosen || home;
}

// perf keeps a file as CACHE/PATH/ID/elf, and the link also dates the directory that it is in.
static bool perf_cache_link_was_last_change(const char *path, const struct file_status *file)
{
	SCOPED_VALUE(buffer_deinit) struct buffer place = {0};
	if (!perf_cache_append_directory(&place))
		return false;
	buffer_printf(&place, "%s/", path);
	size_t prefix_size = buffer_size(&place);
	DIR *ids = opendir(buffer_string(&place));
	if (!ids)
		return false;
	bool was_last = false;
	for (const struct dirent *id; !was_last && (id = readdir(ids));) {
		buffer_truncate(&place, prefix_size);
		buffer_printf(&place, "%s", id->d_name);
		if (status_of(buffer_string(&place)).modified_ns < file->changed_ns)
			continue;
		buffer_printf(&place, "/elf");
		struct file_status link = status_of(buffer_string(&place));
		was_last = link.inode == file->inode && link.changed_ns == file->changed_ns;
	}
	closedir(ids);
	return was_last;
}

// As `cp -p` does, which may write over a file. Archives and packages give whole seconds, and
// unpacking one makes a new file.
static bool has_date_of_another_file(const struct file_status *file)
{
	return file->modified_ns < file->born_ns && file->modified_ns % 1000000000;
}

// This holds too where perf's cache cannot be seen, as after `sudo perf record`.
static bool was_linked_as_perf_listed_it(struct this_boot *boot, const struct trace *trace,
					 const struct module *module, int64_t changed_ns)
{
	return module->id_is_of_path && module->id.kind &&
	       recorder_may_have_run_until(boot, trace, changed_ns) &&
	       recording_date_order(boot, trace, changed_ns + TICK_NS, trace->duration_ns) !=
		       DATE_BEFORE;
}

// Where the last change of the file's content lies relative to the moment `time_ns`.
static enum date_order order_of_change(struct this_boot *boot, const struct trace *trace,
				       const struct module *module, const struct file_status *file,
				       int64_t time_ns)
{
	int64_t date_ns = file->changed_ns;
	if (file->has_other_links && !has_date_of_another_file(file) &&
	    perf_cache_link_was_last_change(module->path, file))
		date_ns = MIN_OF(date_ns, file->modified_ns);
	enum date_order order = recording_date_order(boot, trace, date_ns, time_ns);
	if (order == DATE_BEFORE || !file->has_other_links ||
	    !was_linked_as_perf_listed_it(boot, trace, module, date_ns))
		return order;
	// A clock that ran ahead, where the file was made, tells nothing of a change here.
	return file->modified_ns > date_ns
		       ? DATE_BEFORE
		       : recording_date_order(boot, trace, file->modified_ns, time_ns);
}

enum date_order own_file_date_of_change(struct this_boot *boot, const struct trace *trace,
					const struct module *module, int64_t time_ns)
{
	struct file_status file = status_of(module->path);
	if (file.inode != module->inode || inode_was_reused(module))
		return DATE_UNKNOWN;
	return order_of_change(boot, trace, module, &file, time_ns);
}

static enum date_order order_to_mapping(struct search *search, int64_t date_ns)
{
	return recording_date_order(&search->context->boot, search->context->trace, date_ns,
				    search_module(search)->mapped_ns);
}

static struct own_file judged(struct own_file own, int state, const char *why)
{
	own.state = state;
	own.why = why;
	return own;
}

static struct own_file judge_change_in_place(struct search *search, struct own_file own,
					     const struct file_status *file)
{
	own.may_be_intact = order_to_mapping(search, file->modified_ns) == DATE_BEFORE;
	own.changed_ns =
		own.may_be_intact ? file->changed_ns : MIN_OF(file->modified_ns, file->changed_ns);
	return judged(own, OWN_CHANGED,
		      own.may_be_intact
			      ? "changed since it was recorded, if only in its mode or its links"
			      : "changed since it was recorded");
}

struct own_file own_file_judge(struct search *search)
{
	const struct module *module = search_module(search);
	const struct trace *trace = search->context->trace;
	struct this_boot *boot = &search->context->boot;
	struct own_file own = {.path = search_path_of(search, module)};
	const char *path = search_file_behind(search, own.path);
	struct file_status file = path[0] == '/' ? status_of(path) : (struct file_status){0};
	if (!file.inode)
		return own;
	own.changed_ns = file.born_ns ?: file.changed_ns;
	if (strcmp(own.path, module->path))
		return judged(own, OWN_CHANGED, "the recorded file had been deleted");
	if (module->inode != file.inode && !trace_is_from_this_host(trace))
		return judged(
			own, OWN_UNPROVEN,
			*trace->host ? "not used, as the trace is from another host"
				     : "not used, as the trace does not say which host it is from");
	if (module->inode == file.inode && inode_was_reused(module))
		return judged(own, OWN_CHANGED, "replaced since it was recorded");

	enum date_order order = order_of_change(boot, trace, module, &file, module->mapped_ns);
	uint64_t inode = inode_as_perf_sees_it(module, path, &file);
	// A host's name does not tell it from its containers, nor from hosts of the same name.
	if (module->inode && module->inode != inode) {
		bool is_known =
			order == DATE_AFTER ||
			(inode && (order != DATE_UNKNOWN || trace_is_from_this_boot(boot, trace)));
		return judged(own, is_known ? OWN_CHANGED : OWN_UNPROVEN,
			      "replaced since it was recorded, or recorded in a container");
	}
	if (order == DATE_AFTER)
		return judge_change_in_place(search, own, &file);
	if (order == DATE_UNKNOWN)
		return judged(own, OWN_UNPROVEN,
			      "not used, as nothing shows that it is older than the recording");
	return module->inode
		       ? judged(own, OWN_UNCHANGED, NULL)
		       : judged(own, OWN_OLDER,
				"not used, as the trace has neither its build id nor its inode");
}

bool own_file_was_replaced_for_perf(struct search *search)
{
	const struct module *module = search_module(search);
	const struct trace *trace = search->context->trace;
	SCOPED_VALUE(buffer_deinit) struct buffer place = {0};
	if (!module->inode || !trace_is_from_this_host(trace) ||
	    !perf_cache_append_directory(&place))
		return false;
	buffer_printf(&place, "%s/%s", module->path, search_id_text(search, &module->id));
	int64_t stored_ns = status_of(buffer_string(&place)).born_ns;
	buffer_printf(&place, "/elf");
	struct file_status file = status_of(buffer_string(&place));
	// Only a link that this very recording made is a witness. A copy is born as it is stored.
	if (!file.born_ns || file.born_ns >= stored_ns ||
	    !recorder_may_have_run_until(&search->context->boot, trace, stored_ns) ||
	    order_to_mapping(search, stored_ns) != DATE_AFTER)
		return false;
	uint64_t inode = inode_as_perf_sees_it(module, buffer_string(&place), &file);
	int64_t written_ns =
		MAX_OF(file.born_ns, file.modified_ns <= stored_ns ? file.modified_ns : 0);
	return (inode && inode != module->inode) ||
	       order_to_mapping(search, written_ns) == DATE_AFTER;
}

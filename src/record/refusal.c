#include "record/refusal.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/prctl.h>

#include "record/proc_text.h"

#define CONTAINER_ADVICE                                                                           \
	"In a container, the setting is the host's. Instead of changing it, you can start the "    \
	"container with `--cap-add PERFMON` and record as its root."

enum { NO_SETTING = INT32_MIN };

static struct symfold_error *refusal_of_permission(const char *name,
						   const struct perf_event_attr *attr, int failure)
{
	int64_t paranoia = proc_read_number("/proc/sys/kernel/perf_event_paranoid", NO_SETTING);
	int needed = attr->type == PERF_TYPE_TRACEPOINT ? -1 : attr->exclude_kernel ? 2 : 1;
	// The setting is the cause of an EACCES, but of an EPERM only for a tracepoint.
	if (paranoia > needed && (failure == EACCES || attr->type == PERF_TYPE_TRACEPOINT))
		return error_create(
			ERROR_SYSTEM,
			"the kernel does not let this user record %s, because "
			"kernel.perf_event_paranoid is %" PRId64 "\n"
			"Run `sudo sysctl kernel.perf_event_paranoid=%d`, or record as root.\n" CONTAINER_ADVICE,
			name, paranoia, needed);
	if (prctl(PR_GET_SECCOMP) > 0)
		return error_create(
			ERROR_SYSTEM,
			"a seccomp filter forbids perf_event_open, as containers do by default\n"
			"With Docker or Podman, start the container with `--cap-add PERFMON`, or "
			"with `--security-opt seccomp=unconfined`.\n"
			"In Kubernetes, add PERFMON to securityContext.capabilities.\n"
			"Without that capability, kernel.perf_event_paranoid must be 2 or less on "
			"the host.");
	if (failure == ENOSYS)
		return error_create(
			ERROR_UNSUPPORTED,
			"this kernel has no perf_event_open; it needs CONFIG_PERF_EVENTS, "
			"which sandboxes such as gVisor and WSL 1 lack");
	return error_create(ERROR_SYSTEM,
			    "the kernel refuses to record %s (%s), though "
			    "kernel.perf_event_paranoid allows it; look for a rule about "
			    "perf_event in the policy of SELinux or AppArmor",
			    name, strerror(failure));
}

struct symfold_error *refusal_of_event(const char *name, const struct perf_event_attr *attr,
				       int failure)
{
	bool needs_counter = attr->type != PERF_TYPE_SOFTWARE && attr->type != PERF_TYPE_TRACEPOINT;
	if (failure == EACCES || failure == EPERM || failure == ENOSYS)
		return refusal_of_permission(name, attr, failure);
	if (needs_counter && (failure == ENOENT || failure == EOPNOTSUPP || failure == ENODEV))
		return error_create(
			ERROR_UNSUPPORTED,
			"this machine has no counter that can sample %s, as is usual in "
			"virtual machines; leave out -e to sample the CPU clock",
			name);
	if (failure == EMFILE)
		return error_create(ERROR_SYSTEM,
				    "recording needs a descriptor for each thread, CPU and event, "
				    "which is more than `ulimit -Hn` allows");
	return error_create(ERROR_SYSTEM, "cannot record %s: %s", name, strerror(failure));
}

struct symfold_error *refusal_of_process(pid_t pid, const char *name,
					 const struct perf_event_attr *attr, int failure)
{
	if (failure != EACCES && failure != EPERM)
		return refusal_of_event(name, attr, failure);
	return error_create(ERROR_SYSTEM,
			    "the kernel does not let this user record process %d, which is another "
			    "user's or has more privileges; record as root",
			    (int)pid);
}

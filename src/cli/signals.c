#include "cli/signals.h"

#include <signal.h>
#include <sys/time.h>

// How long a cancelled run may take to wind down.
enum { GRACE_MICROSECONDS = 400000 };

static struct monitor *cancelled_monitor;
static atomic_int caught_signal;
static atomic_bool expects_interrupt;

void signals_die_if_caught(void)
{
	// SA_RESETHAND has given the signal its default action back.
	if (caught_signal)
		kill(getpid(), caught_signal);
}

void signals_die_at_exit(int number)
{
	signal(number, SIG_DFL);
	caught_signal = number;
}

static void end_grace(int number)
{
	signals_die_if_caught();
}

static void cancel(int number)
{
	if (number != SIGINT || !expects_interrupt) {
		caught_signal = number;
		signal(SIGALRM, end_grace);
		setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = GRACE_MICROSECONDS},
			  NULL);
	}
	cancelled_monitor->cancelled = true;
}

void signals_catch(struct monitor *monitor)
{
	cancelled_monitor = monitor;
	// These become failed writes, which have their own handling.
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	// Whoever started us may have left the timer's signal blocked.
	sigset_t timer;
	sigemptyset(&timer);
	sigaddset(&timer, SIGALRM);
	sigprocmask(SIG_UNBLOCK, &timer, NULL);

	static const int endings[] = {SIGINT, SIGTERM, SIGHUP};
	for (size_t i = 0; i < ARRAY_LENGTH(endings); i++) {
		struct sigaction action = {.sa_handler = cancel, .sa_flags = SA_RESETHAND}, before;
		// One that is ignored, as under nohup, stays so.
		if (!sigaction(endings[i], NULL, &before) && before.sa_handler != SIG_IGN)
			sigaction(endings[i], &action, NULL);
	}
}

void signals_expect_interrupt(void)
{
	expects_interrupt = true;
}

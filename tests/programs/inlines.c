// Needs no C library, so that it builds for any machine. Tests find lines by their comments.
#define INLINE static inline __attribute__((always_inline))

volatile int sink;
void imported(void);
void other_import(void);

INLINE void inner(int n)
{
	sink = n * 7919; // in inner
}

INLINE void middle(int n)
{
	for (int i = 0; i < n; i++)
		inner(i + sink); // calls inner
}

__attribute__((noinline)) void outer(int n)
{
	middle(n); // calls middle
	if (sink == 12345)
		other_import();
	imported();
}

static __attribute__((noinline, used)) void hidden(void)
{
	sink += 3; // in hidden
}

// Large enough to lie over the others, once a linker discards it and gives it address 0.
__attribute__((visibility("hidden"))) void unused(int n)
{
	__asm__ volatile(".fill 20000");
	middle(n);
}

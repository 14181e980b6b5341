// The slow program of docs/walkthrough.md. It makes up a year of orders, and
// counts those that brought in a large share of their day's sales.
#include <stdint.h>
#include <stdio.h>

enum { DAYS = 365, ORDERS = 1000, ITEMS = 40 };

static double amounts[ORDERS], shares[ORDERS];
static uint64_t seed = 1;

static double random_price(void)
{
	seed = seed * 6364136223846793005U + 1442695040888963407U;
	return (double)((seed >> 33) % 10000) / 100;
}

__attribute__((noinline)) void make_orders(double *orders, int count)
{
	for (int i = 0; i < count; i++) {
		orders[i] = 0;
		for (int item = 0; item < ITEMS; item++)
			orders[i] += random_price();
	}
}

__attribute__((noinline)) double add_up(const double *orders, int count)
{
	double sum = 0;
	for (int i = 0; i < count; i++)
		sum += orders[i];
	return sum;
}

__attribute__((noinline)) void find_shares(const double *orders, int count, double *out)
{
	for (int i = 0; i < count; i++)
		out[i] = orders[i] / add_up(orders, count);
}

int main(void)
{
	int large = 0;
	for (int day = 0; day < DAYS; day++) {
		make_orders(amounts, ORDERS);
		find_shares(amounts, ORDERS, shares);
		for (int i = 0; i < ORDERS; i++)
			large += shares[i] > 1.25 / ORDERS;
	}
	printf("%d large orders\n", large);
	return 0;
}

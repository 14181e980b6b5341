// Template-heavy workload: at -O2 most frames exist only as inlined calls.
// Usage: templates SECONDS (of CPU time)
#include <algorithm>
#include <cstdlib>
#include <ctime>
#include <functional>
#include <map>
#include <memory>
#include <numeric>
#include <random>
#include <regex>
#include <string>
#include <unordered_map>
#include <variant>
#include <vector>

namespace shop
{
namespace
{

struct Order {
	std::string customer;
	std::variant<long, double, std::string> amount;
};

// Overloads and operator() give names that contain parentheses.
struct Price {
	double operator()(long cents) const
	{
		return static_cast<double>(cents) / 100;
	}
	double operator()(double units) const
	{
		return units;
	}
	double operator()(const std::string &text) const
	{
		return std::stod(text);
	}
};

std::vector<Order> make_orders(std::mt19937 &rng, int count)
{
	std::vector<Order> orders;
	std::generate_n(std::back_inserter(orders), count, [&]() -> Order {
		std::string who = "customer-number-" + std::to_string(rng() % 700);
		switch (rng() % 3) {
		case 0:
			return {who, static_cast<long>(rng() % 9999)};
		case 1:
			return {who, std::exponential_distribution<>(0.1)(rng)};
		default:
			return {who, std::to_string(rng() % 500)};
		}
	});
	return orders;
}

template <class Table> double best_customer(const std::vector<Order> &orders)
{
	Table totals;
	for (const Order &order : orders)
		totals[order.customer] += std::visit(Price{}, order.amount);
	std::vector<std::pair<std::string, double>> rows(totals.begin(), totals.end());
	std::sort(rows.begin(), rows.end(),
		  [](const auto &a, const auto &b) { return a.second > b.second; });
	return rows.front().second;
}

double count_matches(const std::vector<Order> &orders)
{
	static const std::regex pattern("[a-z]+-(number|id)-[1-4][0-9]*");
	return static_cast<double>(
		std::count_if(orders.begin(), orders.begin() + 300, [](const Order &order) {
			return std::regex_match(order.customer, pattern);
		}));
}

// A chain of Depth nested inlined calls.
template <int Depth> struct Smooth {
	static double apply(double x)
	{
		return Smooth<Depth - 1>::apply(x * 0.99 + Depth) / 1.01;
	}
};
template <> struct Smooth<0> {
	static double apply(double x)
	{
		return x;
	}
};

double forecast(const std::vector<Order> &orders)
{
	return std::accumulate(
		orders.begin(), orders.end(), 0.0, [](double sum, const Order &order) {
			return Smooth<10>::apply(sum + static_cast<double>(order.customer.size()));
		});
}

} // namespace
} // namespace shop

int main(int argc, char **argv)
{
	using namespace shop;
	const double budget = argc > 1 ? std::strtod(argv[1], nullptr) : 1;
	const std::vector<std::function<double(const std::vector<Order> &)>> reports = {
		best_customer<std::map<std::string, double>>,
		best_customer<std::unordered_map<std::string, double>>,
		count_matches,
		forecast,
	};
	std::mt19937 rng(1);
	volatile double sink = 0;

	while (static_cast<double>(std::clock()) / CLOCKS_PER_SEC < budget) {
		auto orders = std::make_shared<std::vector<Order>>(make_orders(rng, 3000));
		for (const auto &report : reports)
			sink = sink + report(*orders);
	}
}

"""Spends its time in one known function, two calls down."""


def known_hot_function(count: int) -> int:
    total = 0
    for number in range(count):
        total = (total * 31 + number) & 0xFFFF
    return total


def caller() -> int:
    return sum([known_hot_function(100_000) for _ in range(30)])


caller()

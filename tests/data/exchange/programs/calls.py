"""Calls leaf 30 times through heavy and 10 times through light, and recurses."""


def leaf():
    return sum(range(20000))


def heavy():
    for _ in range(30):
        leaf()


def light():
    for _ in range(10):
        leaf()


def descend(depth):
    return descend(depth - 1) if depth else 0


heavy()
light()
descend(20)

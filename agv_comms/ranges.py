"""A set of numbers that only grows, held as ranges on the pages of a replica.

A page covers the numbers whose bits begin as its name does, and is split in two only while it is too large for a frame.
So the pages depend on the set alone, and peers who came by the same numbers in any order hold the same records.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate, chain, pairwise

from agv_comms.replica import Record, Replica
from agv_comms.wire import WireError, pack, unpack

BITS = 63
PAGE_BYTES = 1050
JOINT_BYTES = 40  # at most, saved by joining two pages

Edges = Sequence[int]  # rising: the first number of a range, the first beyond it, the first of the next...


class RangeSet:
    def __init__(self, replica: Replica, prefix: str) -> None:
        self.prefix = prefix
        self.size = 0
        self._replica = replica
        self._split: set[str] = set()
        for record in replica.records(prefix):
            page = record.key.removeprefix(prefix)
            self._split.update(page[:length] for length in range(len(page)))
            self.size += _count(_decode(page, record.body))

    def __contains__(self, number: int) -> bool:
        return bisect_right(self._read(self._page_of(number)), number) % 2 == 1

    def key_of(self, number: int) -> str:
        """Of the record that holds it."""
        return self.prefix + self._page_of(number)

    def add(self, numbers: Iterable[int]) -> None:
        self._add("", _join((number, number + 1) for number in numbers))

    def absorb(self, record: Record) -> range:
        """Add the numbers on another peer's page. Returns the span in which they lie."""
        page = record.key.removeprefix(self.prefix)
        if len(page) > BITS or page.strip("01"):
            raise WireError("not the name of a page")
        edges, span = _decode(page, record.body), _span(page)
        if not edges or len(edges) % 2 or edges[0] < span.start or edges[-1] > span.stop:
            raise WireError("a page's ranges do not lie on it")
        if any(first >= second for first, second in pairwise(edges)):
            raise WireError("a page's ranges are out of order")
        self._add("", edges)
        return range(edges[0], edges[-1])

    def _page_of(self, number: int) -> str:
        bits, length = f"{number:0{BITS}b}", 0
        while bits[:length] in self._split:
            length += 1
        return bits[:length]

    def _add(self, page: str, edges: Edges) -> None:
        if edges and page in self._split:
            for half, share in _halves(page, edges):
                self._add(half, share)
            self._rejoin(page)
        elif edges:
            held = self._read(page)
            union = _join(chain(_ranges(held), _ranges(edges))) if held else edges
            self.size += _count(union) - _count(held)
            self._write(page, union)

    def _write(self, page: str, edges: Edges) -> None:
        if len(body := _encode(page, edges)) > PAGE_BYTES:
            self._replica.drop(self.prefix + page)
            self._split.add(page)
            for half, share in _halves(page, edges):
                self._write(half, share)
        elif edges:
            self._replica.put(Record(self.prefix + page, 0, body))

    def _rejoin(self, page: str) -> None:
        """Ranges merge as the gaps between them fill, and two pages may then fit on one."""
        halves = page + "0", page + "1"
        if self._split.isdisjoint(halves) and sum(len(self._body(half)) for half in halves) <= PAGE_BYTES + JOINT_BYTES:
            edges = _join(chain.from_iterable(_ranges(self._read(half)) for half in halves))
            if len(_encode(page, edges)) <= PAGE_BYTES:
                self._split.remove(page)
                for half in halves:
                    self._replica.drop(self.prefix + half)
                self._write(page, edges)

    def _body(self, page: str) -> bytes:
        record = self._replica.get(self.prefix + page)
        return record.body if record else b""

    def _read(self, page: str) -> Edges:
        return _decode(page, body) if (body := self._body(page)) else ()


def _span(page: str) -> range:
    start = int(page.ljust(BITS, "0"), 2)
    return range(start, start + (1 << BITS - len(page)))


def _encode(page: str, edges: Edges) -> bytes:
    """As the distances between edges, which are small numbers where the set is dense."""
    return pack([second - first for first, second in pairwise((_span(page).start, *edges))])


def _decode(page: str, body: bytes) -> Edges:
    return list(accumulate(unpack(tuple[int, ...], body), initial=_span(page).start))[1:]


def _ranges(edges: Edges) -> Iterable[tuple[int, int]]:
    return zip(edges[::2], edges[1::2], strict=True)


def _count(edges: Edges) -> int:
    return sum(edges[1::2]) - sum(edges[::2])


def _join(ranges: Iterable[tuple[int, int]]) -> Edges:
    edges: list[int] = []
    for start, stop in sorted(ranges):
        if edges and start <= edges[-1]:
            edges[-1] = max(edges[-1], stop)
        else:
            edges += start, stop
    return edges


def _halves(page: str, edges: Edges) -> tuple[tuple[str, Edges], ...]:
    middle = _span(page + "1").start
    below, above = bisect_left(edges, middle), bisect_right(edges, middle)
    lower, upper = [*edges[:below], *[middle] * (below % 2)], [*[middle] * (above % 2), *edges[above:]]
    return (page + "0", lower), (page + "1", upper)

"""Sets of peers as the bits of an integer, since relaying is mostly unions of them."""

from collections import OrderedDict

MAX_PEERS = 10_000

Peers = int
EVERYONE: Peers = -1

_bits: OrderedDict[int, Peers] = OrderedDict()


def only(peer: int) -> Peers:
    """Past `MAX_PEERS`, a newcomer takes over the bit of whoever has gone unmentioned for longest."""
    if peer in _bits:
        _bits.move_to_end(peer)
    else:
        _bits[peer] = 1 << len(_bits) if len(_bits) < MAX_PEERS else _bits.popitem(last=False)[1]
    return _bits[peer]

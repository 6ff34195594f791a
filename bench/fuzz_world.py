"""A small working fleet whose peers are all sent frames that are validly sealed and may hold anything."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from functools import cache

from agv_comms import blobs
from agv_comms.frames import HEADER, MAX_FRAME_BYTES, PROTOCOL, Message, tag_of, unseal
from agv_comms.mesh import Topic
from agv_comms.wire import WireError, pack, unpack
from agv_core.blob import Blob
from agv_core.errors import InputError
from agv_core.order import Order
from agv_sim.scenario import CallButton, Fault, PresenceSensor, RadioModel, Release, Scenario, Sensing
from agv_sim.simulation import Simulation
from agv_sim.warehouse import generate_site, generate_warehouse
from agv_swarm import topics as swarm
from agv_swarm.commands.command import Command, Sighting, Verb
from agv_swarm.editions.packing import pack_site
from bench.fuzz_values import example

WARM_UP = 4.0  # s
RESTART_AT = 25.0  # s, so that whatever has been stored is read again
JUMP_AT, JUMP = 27.0, 200.0  # s, so that the long timeouts run out
INPUTS_AN_EPISODE = 280  # one a tick
STRANGERS = 40  # who make every other episode's fleet a large one
WHOLE_BLOB = 126  # as a topic: the body is a blob, to be sent as pieces that match their digest
SAMPLES_A_TOPIC = 8
# Sent once a second, to make peers say again what they have been told.
PROMPTS = pack([Message(topic, pack(True)) for topic in (swarm.Topic.ROLL_CALL, Topic.SURVEY)])


@cache
def _scenario() -> Scenario:
    base = generate_warehouse(2, 5, sensing=Sensing.IDEAL, site=generate_site(aisles=4, bays=1))
    orders = [order for _, order in base.orders]
    orders[1] = orders[1]._replace(priority=2, earliest=5, due=100)
    return replace(
        base,
        vehicle=replace(base.vehicle, handling_time=0.5),
        orders=tuple(Release(4.0 * number, order) for number, order in enumerate(orders)),
        radio=RadioModel(),
        relays={"relay": (3.0, 3.0)},
        sensors={"eye": PresenceSensor(base.site.point_of("dock_1"))},
        buttons={"bell": CallButton((2.0, 2.0), Order("bell", "dock_1", "dock_2"), (6.0,))},
        faults=(Fault(RESTART_AT, 0.1, power_off=("agv_1", "relay")),),
    )


class World(Simulation):
    def __init__(self, is_large: bool) -> None:
        super().__init__(_scenario(), seed=1)
        while self.now < WARM_UP:
            self.step()
        self._senders = [5, 2**64 - 1, *(peer.identity.id for peer in self._peers())]
        for stranger in range(100, 100 + STRANGERS * is_large):
            self._inject(stranger, pack([Message(Topic.PRESENCE, pack(None), stranger, 1)]))

    def feed(self, data: bytes) -> None:
        """The first byte chooses the sender, and the rest follows the header. Then the fleet takes a step."""
        if data:
            sender = self._senders[data[0] % len(self._senders)]
            for content in self._as_pieces(data[1:]) or [data[1:]]:
                self._inject(sender, content)
        self.step()
        if self._ticks % 10 == 0:  # or one notice of a change of key would idle the robots for the whole episode
            for peer in self._peers():
                peer.mesh.keys._missed = None
            self._inject(6, PROMPTS)
        if self.now == JUMP_AT:
            self.floor.now += JUMP

    def _hand_out_orders(self) -> None:
        with suppress(InputError):  # the right answer to a client, once an input has taken its order's id
            super()._hand_out_orders()

    def _peers(self) -> list:
        return [*(machine.peer for machine in self.machines.values()), *self.devices.running.values()]

    def _inject(self, sender: int, content: bytes) -> None:
        for peer in self._peers():
            serials = peer.mesh.census.serials
            frame = HEADER.pack(PROTOCOL, sender, (before := serials.get(sender, 0)) + 1) + content
            peer.mesh.receive(self.now, frame + tag_of(frame, self._key))
            if sender in serials:
                serials[sender] = before  # or the real peer's next frame would pass for a replay

    def _as_pieces(self, content: bytes) -> list[bytes]:
        with suppress(WireError, ValueError):
            (message,) = unpack(tuple[Message, ...], content)
            if message.topic == WHOLE_BLOB and 0 <= (blob := unpack(Blob, message.body)).version < 2**63:
                label, size = blobs.Label.of(blob), blobs.PIECE_BYTES
                pieces = [blobs.Piece(label.digest, n, blob.body[n * size : (n + 1) * size]) for n in label.pieces]
                sent = [(blobs.Topic.LISTING, (label,)), *((blobs.Topic.PIECE, piece) for piece in pieces)]
                return [pack([Message(topic, pack(value))]) for topic, value in sent]
        return []


def seeds() -> list[bytes]:
    """Inputs to start from: what an undisturbed fleet sends, and an example of every topic that any peer takes."""
    world, bodies = World(is_large=False), defaultdict(dict)
    broadcast = world.radio.broadcast

    def record(now, frames, positions):
        broadcast(now, frames, positions)
        for frame in (frame for sent in frames.values() for frame in sent):
            for message in unseal(frame, world._key).messages:
                bodies[message.topic][message.body] = None

    world.radio.broadcast = record
    for tick in range(4 * INPUTS_AN_EPISODE):
        _operate(world, tick)
        world.step()
    kinds = {topic: kind for peer in world._peers() for topic, (kind, _) in peer.mesh._topics.items()}
    for topic, kind in kinds.items():
        alike = [body for other in kinds if kinds[other] == kind for body in bodies[other]]
        bodies[topic] |= dict.fromkeys([*([] if len(bodies[topic]) > SAMPLES_A_TOPIC else alike), pack(example(kind))])
    site = replace(world.scenario.site, lanes=world.scenario.site.lanes[::-1])
    bodies[WHOLE_BLOB] = dict.fromkeys(map(pack, pack_site(site, 1)))
    inputs = []
    for topic, found in bodies.items():
        for number, body in enumerate(list(found)[:: -max(len(found) // SAMPLES_A_TOPIC, 1)]):
            flood = (5, 2**50 + len(inputs), 3) if number % 4 == 3 and len(body) < MAX_FRAME_BYTES else ()
            inputs.append(bytes([number + 2]) + pack([Message(topic, body, *flood)]))
    return inputs


def _operate(world: World, tick: int) -> None:
    """As a console would, so that its messages are among the seeds."""
    peer, robot = world.machines["agv_2"].peer, world.machines["agv_2"].peer.identity.id
    lane = tuple(sorted(world.scenario.site.lanes[0][:2]))
    commands = [
        Command(Verb.CLOSE_LANE, lane),
        Command(Verb.SET_POSE, ("agv_2",), sighting=Sighting(robot, 2**50, 1000, 1000, 0)),
        *(Command(verb, ("agv_1",)) for verb in (Verb.RETIRE, Verb.DRAIN, Verb.RESUME)),
        Command(Verb.RAISE_ALARM),
    ]
    peer.survey.ask(world.now)
    if tick == 150:
        first, *_, last = peer.orders.entries
        peer.orders.set_priority(first, 5)
        peer.orders.cancel(last)
    if 0 <= (turn := tick - 3 * INPUTS_AN_EPISODE) < 10 * len(commands) and turn % 10 == 0:
        peer.commands.give(commands[turn // 10])

"""Frames that are validly sealed and may hold anything. bench/fuzz.py sends far more, guided by coverage."""

from random import Random

from agv_comms.frames import MAX_BODY_BYTES, Message, Reason
from agv_comms.mesh import Topic as MeshTopic
from agv_comms.neighbours import Beacon
from agv_comms.wire import pack
from agv_swarm.topics import Topic
from bench.fuzz_values import Mutator
from bench.fuzz_world import INPUTS_AN_EPISODE, World, seeds


def test_a_sample_of_mutated_frames_crashes_no_peer():
    inputs, rng = seeds(), Random(1)
    mutator = Mutator(inputs)
    for is_large in (False, True):
        world = World(is_large)
        for _ in range(INPUTS_AN_EPISODE):
            world.feed(mutator.mutate(rng.choice(inputs), rng))
        mesh = world.machines["agv_2"].peer.mesh
        assert 0 < mesh.dropped[Reason.MALFORMED] < INPUTS_AN_EPISODE


def hear_beacon(world, sender, intent):
    world.feed(bytes([sender]) + pack([Message(MeshTopic.BEACON, pack(Beacon(1, (), (), None, pack(intent))))]))


def test_what_is_too_large_to_pass_on_is_dropped_and_counted():
    world = World(is_large=False)
    peer = world.machines["agv_2"].peer
    intent = peer.pilot.intent
    hear_beacon(world, 0, intent._replace(waits_for=(1,) * (MAX_BODY_BYTES - len(pack(intent)) + 8)))
    for _ in range(12):
        world.feed(b"\2" + pack([Message(Topic.ROLL_CALL, pack(True))]))
    assert peer.mesh.dropped[Reason.UNSENDABLE]


def test_a_visitor_that_passes_for_a_robot_may_fall_silent():
    world = World(is_large=True)
    peer = world.machines["agv_2"].peer
    hear_beacon(world, 1, peer.pilot.intent)
    for _ in range(50):
        world.feed(b"")
    assert 2**64 - 1 in peer.pilot.others.silent

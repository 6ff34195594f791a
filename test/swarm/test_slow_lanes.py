from agv_core.order import Order
from agv_sim.simulation import Simulation
from agv_swarm.traffic.slow_lanes import HALF_LIFE

from support.sites import make_scenario, make_site

NODES = {"a": (0, 0), "b": (15, 0), "c": (0, 3), "d": (15, 3), "p": (-3, 0), "q": (0, -3)}
SITE = make_site(NODES, ["pab", "acdb", "aq"], loads="ab", parking="pq")


def test_the_fleet_learns_to_go_round_a_slow_lane_and_tries_it_again_later():
    times = 0.0, 130.0, 6 * HALF_LIFE
    simulation = Simulation(make_scenario(SITE, "pq", [], duration=times[-1] + 100), seed=1)
    command, went_round = simulation.floor.command, []

    def crawl_on_the_straight(name, twist):
        x, y, _ = simulation.floor.pose(name)
        command(name, twist._replace(speed=min(twist.speed, 0.25)) if 1 < x < 14 and y < 1 else twist)

    simulation.floor.command = crawl_on_the_straight
    for time in times:
        while simulation.now < time:
            simulation.step()
        simulation.add_order(Order(str(time), "a", "b"))
        furthest = 0.0
        while not simulation.is_over:
            simulation.step()
            furthest = max(furthest, *(pose.y for pose in simulation.floor.poses().values()))
        went_round.append(furthest > 2)
        if not time:
            assert all(machine.peer.pilot.slow_lanes.trails for machine in simulation.machines.values())
    assert went_round == [False, True, False]

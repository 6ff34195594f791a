import math
from dataclasses import replace

import numpy as np
import pytest

from agv_core.files.sites import read_site
from agv_core.grid import FREE, OCCUPIED, UNKNOWN
from agv_core.site import Station, StationKind
from agv_core.vehicle import Battery, Vehicle
from agv_layout.check import Severity, check_site

from support import shared
from support.sites import make_site

AGV = Vehicle()
COMB = {"a": (0, 0), "b": (4, 0), "c": (8, 0), "d": (12, 0), "p": (4, 3), "q": (8, 3)}
RING = {"a": (0, 0), "b": (6, 0), "c": (6, 6), "d": (0, 6)}


def comb(**changes):
    return make_site(COMB, **{"two_way": ["abcd", "bp", "cq"], "loads": "ad", "parking": "pq"} | changes)


def places(verdict, severity=Severity.ERROR):
    return [finding.place for finding in verdict.findings if finding.severity is severity]


def test_a_site_takes_a_robot_for_each_bay():
    verdict = check_site(comb(), AGV)
    assert (verdict.findings, verdict.most_robots, verdict.bays) == ([], 2, ["p", "q"])
    assert check_site(comb(), AGV, robots=2).passes
    (finding,) = check_site(comb(), AGV, robots=5).findings
    assert finding.severity is Severity.ERROR
    assert finding.fix.startswith("Add 3 parking")


def test_parking_in_the_only_lane_is_no_bay():
    verdict = check_site(comb(parking="bq"), AGV)
    assert (verdict.bays, places(verdict, Severity.WARNING)) == (["q"], ["station b"])


def test_of_two_places_on_one_spur_only_the_far_one_is_a_bay():
    site = make_site(COMB | {"r": (4, 6)}, two_way=["abcd", "bpr"], loads="ad", parking="pr")
    assert check_site(site, AGV).bays == ["r"]


def test_parking_on_a_one_way_siding_is_a_bay():
    site = make_site(COMB, two_way=["abcd"], one_way=["bpqc"], loads="ad", parking="p")
    assert check_site(site, AGV).bays == ["p"]


@pytest.mark.parametrize(("one_way", "bays"), [(True, []), (False, ["b"])])
def test_parking_on_a_ring_is_a_bay_only_with_a_way_round(one_way, bays):
    site = make_site(RING, **{"one_way" if one_way else "two_way": ["abcda"]}, loads="ac", parking="b")
    assert check_site(site, AGV).bays == bays


def test_parking_too_near_the_lane_is_no_bay():
    site = make_site(COMB | {"p": (4, 0.7)}, two_way=["abcd", "bp", "cq"], loads="ad", parking="pq")
    assert check_site(site, AGV).bays == ["q"]


def test_robots_with_batteries_have_to_be_able_to_change_places():
    site = comb(two_way=["abcd"], loads="bc", parking="ad")
    site.stations["d"] = Station("d", StationKind.CHARGER)
    electric = replace(AGV, battery=Battery(1000, 250, 25, 1500))
    assert (check_site(site, AGV).most_robots, check_site(site, electric).most_robots) == (2, 1)
    assert "no charger" in check_site(comb(), electric).findings[0].cause


def test_stations_that_block_each_others_ways_out_are_a_deadlock():
    # Each station's one-way exit brushes past the other station.
    nodes = {"a": (0, 0), "b": (3, 0.7), "c": (8, 0), "d": (-5, 0.7), "e": (8, 6), "f": (3, 6), "g": (-5, 6)}
    nodes |= {"h": (0, -5), "i": (8, -5), "p": (12, 6), "q": (-9, 6)}
    site = make_site(nodes, two_way=["qgfep", "ice"], one_way=["ihac", "fbdg"], loads="ab", parking="pq")
    verdict = check_site(site, AGV)
    assert (sorted(places(verdict)), verdict.most_robots) == (["station a", "station b"], 1)
    assert check_site(site, AGV, robots=1).passes


def test_an_empty_site_is_a_finding():
    assert places(check_site(replace(comb(), nodes={}, lanes=(), stations={}), AGV)) == ["site"]


def test_every_unreachable_station_is_listed():
    verdict = check_site(comb(two_way=["abcd"], one_way=["bp", "qc"]), AGV)
    causes = {finding.place: finding.cause for finding in verdict.findings}
    assert causes == {"station p": "no lanes lead back from it", "station q": "no lanes lead to it"}
    assert verdict.most_robots == 0


def test_lanes_that_no_robot_can_use_are_a_warning():
    verdict = check_site(comb(two_way=["abcd", "bp"], one_way=["cq"], parking="p"), AGV)
    assert verdict.passes
    assert places(verdict, Severity.WARNING) == ["node q"]


@pytest.mark.parametrize(("gap", "severity"), [(0.2, Severity.ERROR), (0.35, Severity.WARNING)])
def test_a_wall_beside_a_lane(gap, severity):
    (finding,) = check_site(comb(walls=[(5.8, gap, 6.2, 1)]), AGV).findings
    assert (finding.severity, finding.place) == (severity, "lane b - c")
    assert math.dist(finding.point, (6, gap)) < 0.3


def test_a_corner_needs_room_to_turn():
    assert places(check_site(comb(walls=[(3, -1, 5, -0.45)]), AGV)) == ["node b"]


@pytest.mark.parametrize(("heading", "errors"), [(math.pi, []), (math.pi / 2, ["node d"])])
def test_a_heading_across_the_lane_needs_room_to_turn(heading, errors):
    site = comb(walls=[(11, 0.4, 13, 1)])
    site.stations["d"] = Station("d", heading=heading)
    assert places(check_site(site, AGV)) == errors


def test_unknown_cells_and_the_keepout_bar_a_lane():
    site = comb()
    mask = np.full_like(site.grid.cells, FREE)
    mask[30:50, 155:165] = OCCUPIED
    (finding,) = check_site(replace(site, keepout=replace(site.grid, cells=mask)), AGV).findings
    assert "keepout" in finding.cause
    site.grid.cells[mask == OCCUPIED] = UNKNOWN
    (finding,) = check_site(site, AGV).findings
    assert (finding.place, finding.severity) == ("lane b - c", Severity.ERROR)


def test_a_node_in_the_keepout_is_named():
    site = comb()
    mask = np.full_like(site.grid.cells, FREE)
    mask[30:50, 270:290] = OCCUPIED
    (finding,) = check_site(replace(site, keepout=replace(site.grid, cells=mask)), AGV).findings
    assert (finding.place, finding.cause) == ("node d", "it lies in the keepout")


def test_a_vehicle_is_checked_on_the_lanes_that_it_may_drive():
    site = comb()
    site = replace(site, lanes=(*site.lanes[:-1], site.lanes[-1]._replace(needs=("cold",))))
    assert check_site(site, replace(AGV, capabilities=("cold",))).most_robots == 2
    verdict = check_site(site, AGV)
    assert (verdict.most_robots, places(verdict, Severity.WARNING)) == (1, ["station q"])


def test_among_mixed_sizes_a_lane_that_is_too_narrow_is_only_closed():
    wide = replace(AGV, width=1.0)
    site = replace(comb(walls=[(7, 1.5, 7.55, 2)]), largest_vehicle=wide.size)
    assert check_site(site, AGV).most_robots == 2
    verdict = check_site(site, wide)
    assert (verdict.passes, verdict.bays) == (True, ["p"])
    assert places(verdict, Severity.WARNING) == ["lane c - q", "station q"]
    assert places(check_site(site, replace(AGV, width=1.2))) == ["largest_vehicle"]


def test_cuts_name_the_stretch_and_what_lies_beyond_it():
    nodes = RING | {"e": (10, 0), "f": (14, 0), "g": (14, 4), "h": (18, 0)}
    site = make_site(nodes, two_way=["befh", "fg"], one_way=["abcda"], loads="acdgh")
    (cut,) = check_site(site, AGV).cuts
    assert (cut.place, sorted(cut.stations)) == ("nodes b to f", ["g", "h"])


def test_a_blockage_at_the_hub_of_a_site_cuts_off_all_but_its_largest_branch():
    nodes = {"o": (0, 0), "a": (4, 0), "b": (8, 0), "c": (0, 4), "d": (-4, 0), "e": (0, -4)}
    site = make_site(nodes, two_way=["doab", "coe"], loads="abcde")
    assert sorted(check_site(site, AGV).cuts[0].stations) == ["c", "d", "e"]


def test_the_nav2_warehouse_takes_eight_robots():
    verdict = check_site(read_site(shared("data/warehouse/site.yaml")), AGV, robots=8)
    assert (verdict.passes, verdict.most_robots) == (True, 8)

import json
import math
from dataclasses import replace
from itertools import pairwise

import jsonschema
import numpy as np
import pytest
import yaml

from agv_core.errors import InputError
from agv_core.files.sites import read_site, write_site
from agv_core.files.station_lists import Spot
from agv_core.grid import FREE, OCCUPIED
from agv_core.site import Lane, Station, StationKind
from agv_core.vehicle import Vehicle
from agv_layout.check import check_site
from agv_layout.formats import Choices, read_layout
from agv_layout.formats.geojson import describe_geojson
from agv_layout.formats.lif import describe_lif
from agv_layout.speeds import limit_speeds
from agv_swarm.roadmap.lanes import SLIGHT_BEND, bend

from support import shared
from support.sites import make_site

AGV = Vehicle()
EXPORTS = {
    "graph.geojson": lambda site: describe_geojson(site, AGV, "site"),
    "layout.json": lambda site: describe_lif(site, AGV, "site", "2026-01-01T00:00:00.00Z"),
}
PLANT = """<?xml version="1.0" encoding="UTF-8"?>
<model version="6.0.0" name="plant">
  <point name="A" positionX="0" positionY="0" vehicleOrientationAngle="NaN" type="PARK_POSITION"/>
  <point name="B" positionX="4000" positionY="4000" vehicleOrientationAngle="90.0" type="HALT_POSITION"/>
  <point name="C" positionX="4000" positionY="9000" vehicleOrientationAngle="NaN" type="PARK_POSITION"/>
  <path name="AB" sourcePoint="A" destinationPoint="B" maxVelocity="1000" maxReverseVelocity="0">
    <pathLayout connectionType="BEZIER"><controlPoint x="44" y="0"/><controlPoint x="80" y="-36"/></pathLayout>
  </path>
  <path name="BC" sourcePoint="B" destinationPoint="C" maxVelocity="500" maxReverseVelocity="500"/>
  <path name="CA" sourcePoint="C" destinationPoint="A" maxVelocity="500" maxReverseVelocity="0" locked="true"/>
  <locationType name="Power"><allowedOperation name="CHARGE"/></locationType>
  <locationType name="Quay"><allowedOperation name="Discharge"/></locationType>
  <location name="Socket" type="Power"><link point="C"/></location>
  <location name="Goods out" type="Quay"><link point="B"/></location>
  <block name="Door" type="SINGLE_VEHICLE_ONLY"><member name="BC"/></block>
  <visualLayout name="V" scaleX="50.0" scaleY="50.0"/>
</model>"""
BUILDING = """
levels:
  ground:
    vertices:
      - [100, 100, 0, "", {is_charger: [4, true]}]
      - [300, 100, 0, "no", {is_parking_spot: [4, false]}]
      - [300, 300, 0, bay, {is_parking_spot: [4, true]}]
      - [100, 200, 0, ""]
      - [200, 200, 0, ""]
    measurements: [[0, 1, {distance: [3, 10]}]]
    fiducials: [[100, 100, f1], [300, 100, f2]]
    lanes:
      - [0, 1, {bidirectional: [4, true], graph_idx: [2, 0], mutex: [1, ""], speed_limit: [3, 0]}]
      - [1, 2, {bidirectional: [4, false], graph_idx: [2, 0], mutex: [1, door], speed_limit: [3, 0.4]}]
      - [0, 2, {bidirectional: [4, true], graph_idx: [2, 1]}]
    walls: [[3, 4, {}]]
  upper:
    vertices: [[0, 0, 0, a], [0, 50, 0, b]]
    fiducials: [[0, 0, f1], [0, 100, f2]]
    lanes: [[0, 1, {bidirectional: [4, true]}]]
"""


def draft_of(tmp_path, name, content, **choices):
    file = tmp_path / name
    file.write_text(content if isinstance(content, str) else json.dumps(content, indent="\t"), encoding="utf-8")
    return read_layout(file, Choices(**choices))


def rich_site():
    nodes = {"a": (0, 0), "b": (6, 0), "c": (6, 5), "d": (0, 5), "p": (9, 0)}
    lanes = Lane("a", "b"), Lane("b", "c", True, 0.5), Lane("c", "d", zone="door"), Lane("d", "a", needs=("cold",))
    stations = {
        "007": Station("a", heading=1.5),
        "Süd 倉": Station("c"),
        "no": Station("p", StationKind.PARKING),
        "1e3": Station("d", StationKind.CHARGER),
    }
    return replace(make_site(nodes), lanes=(*lanes, Lane("b", "p")), stations=stations)


def lif(edge_properties, types=("t",)):
    nodes = [{"nodeId": name, "nodePosition": {"x": x, "y": y}} for name, x, y in (("A", 2, 0), ("B", 0, 2))]
    ways = [("A", "B", types[:1], edge_properties), ("B", "A", types, {})]
    edges = [
        {"edgeId": start + end, "startNodeId": start, "endNodeId": end}
        | {"vehicleTypeEdgeProperties": [{"vehicleTypeId": name, **properties} for name in names]}
        for start, end, names, properties in ways
    ]
    return {"layouts": [{"layoutId": "L", "nodes": nodes, "edges": edges}]}


@pytest.mark.parametrize("name", EXPORTS)
def test_a_site_survives_a_round_trip(tmp_path, name):
    site = rich_site()
    draft = draft_of(tmp_path, name, EXPORTS[name](site))
    write_site(draft.site(), tmp_path / "site.yaml")
    back = read_site(tmp_path / "site.yaml")
    assert (back.nodes, back.lanes, back.stations, draft.losses()) == (site.nodes, site.lanes, site.stations, [])


@pytest.mark.parametrize("name", EXPORTS)
def test_a_node_on_a_lane_is_exported_as_a_junction(tmp_path, name):
    site = make_site({"a": (0, 0), "b": (8, 0), "c": (4, 0), "d": (4, 3)}, two_way=["ab", "cd"], loads="ad")
    assert {lane[:2] for lane in draft_of(tmp_path, name, EXPORTS[name](site)).lanes()} == set(
        map(tuple, ("ac", "cb", "cd"))
    )


def test_exported_lif_passes_the_standards_schema():
    schema = json.loads(shared("data/layouts/lif/official_main.LIF.schema").read_text())
    jsonschema.validate(EXPORTS["layout.json"](rich_site()), schema)


def test_a_nurbs_becomes_lanes_that_need_no_halt(tmp_path):
    controls = [{"x": 2, "y": 0}, {"x": 2, "y": 2, "weight": math.sqrt(0.5)}, {"x": 0, "y": 2}]
    quarter_circle = {"degree": 2, "knotVector": [0, 0, 0, 1, 1, 1], "controlPoints": controls}
    site = draft_of(tmp_path, "a.json", lif({"trajectory": quarter_circle, "maxSpeed": "0.7"})).site()
    curve = [lane for lane in site.lanes if lane.max_speed == 0.7]
    assert np.hypot(*np.transpose(list(site.nodes.values()))) == pytest.approx(2)
    bends = [bend(*(site.nodes[node] for node in (*first[:2], second.end))) for first, second in pairwise(curve)]
    assert len(bends) > 5
    assert max(bends) < SLIGHT_BEND


def test_an_edge_for_some_vehicle_types_needs_a_capability(tmp_path):
    document = lif({}, types=("Fork lift", "Tug"))
    assert {lane.start: lane.needs for lane in draft_of(tmp_path, "a.json", document).lanes()} == {
        "A": ("Fork_lift",),
        "B": (),
    }
    assert draft_of(tmp_path, "a.json", document, fleet="Tug").lanes() == [Lane("B", "A", True)]


def test_an_opentcs_model(tmp_path):
    draft = draft_of(tmp_path, "plant.xml", PLANT)
    site = draft.site()
    assert site.stations == {
        "Socket": Station("C", StationKind.CHARGER),
        "Goods out": Station("B", heading=pytest.approx(math.pi / 2)),
        "A": Station("A", StationKind.PARKING),
    }
    *curve, last = site.lanes
    assert last == Lane("B", "C", max_speed=0.5, zone="Door")
    assert all(lane.one_way and lane.max_speed == 1 for lane in curve)
    assert [math.dist(site.nodes[lane.end], (0, 4)) for lane in curve] == pytest.approx([4] * len(curve), abs=0.02)
    assert draft.losses() == ["locked paths: CA"]


def test_an_rmf_building_is_scaled_and_its_walls_drawn(tmp_path):
    draft = draft_of(tmp_path, "a.building.yaml", BUILDING)
    site = draft.site()
    assert site.nodes == {"n0": (5, -5), "n1": (15, -5), "n2": (15, -15)}
    assert site.lanes == (Lane("n0", "n1"), Lane("n1", "n2", True, 0.4, "door"))
    assert {name: station.kind for name, station in site.stations.items()} == {
        "n0": "charger",
        "no": "load",
        "bay": "parking",
    }
    assert site.grid.at(np.array([(7.5, -9.99), (7.5, -9)])).tolist() == [OCCUPIED, FREE]
    assert [loss.split(": ")[1] for loss in draft.losses()] == ["upper", "1"]


def test_an_rmf_level_is_lined_up_by_its_fiducials(tmp_path):
    site = draft_of(tmp_path, "a.building.yaml", BUILDING, level="upper").site()
    assert np.array([site.point_of("a"), site.point_of("b")]) == pytest.approx(np.array([(5, -5), (10, -5)]))


def test_stations_from_a_list_go_on_the_lanes_or_on_spurs(tmp_path):
    graph = {"levels": {"L1": {"vertices": [[0, 0, {"name": ""}], [9, 0, {}]], "lanes": [[0, 1, {}], [1, 0, {}]]}}}
    draft = draft_of(tmp_path, "nav.yaml", yaml.safe_dump(graph))
    draft.add_spots({"end": Spot((0, 0)), "on": Spot((7, 0)), "off": Spot((4, 2), StationKind.PARKING)})
    site = draft.site()
    assert [site.point_of(name) for name in site.stations] == [(0, 0), (7, 0), (4, 2)]
    assert len(site.lanes) == 4
    assert check_site(site, AGV).findings == []


def test_a_speed_mask_slows_only_the_part_of_a_lane_that_it_covers():
    site = make_site({"a": (0, 0), "b": (10, 0)}, two_way=["ab"], loads="ab")
    mask = np.full_like(site.grid.cells, FREE)
    mask[:, 120:160] = 40  # from x = 4 to 6
    slowed = limit_speeds(site, replace(site.grid, cells=mask), max_speed=1.5)
    assert [lane.max_speed for lane in slowed.lanes] == [math.inf, 0.9, math.inf]
    start, end = (slowed.nodes[node][0] for node in slowed.lanes[1][:2])
    assert 3.7 < start <= 4
    assert 6 <= end < 6.3


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", {"name": "x"}, "not a Nav2 route graph"),
        ("a.json", '{"layouts": [', "not valid"),
        ("a.json", {"layouts": []}, "has no level"),
        ("a.json", json.dumps(lif({})).replace('"endNodeId": "B"', '"endNodeId": "Z"'), "unknown node 'Z'"),
        ("a.json", lif({"trajectory": {"knotVector": [0, 1], "controlPoints": []}}), "needs more control points"),
        ("a.geojson", {"features": [{"properties": {"id": 1}}]}, "missing key 'geometry'"),
        ("a.geojson", {"features": []}, "has no lanes"),
        ("a.xml", PLANT[:300], "not valid XML"),
        ("a.xml", PLANT.replace('"9000"', '"far"'), "point C: positionY: expected a number"),
        ("a.xml", PLANT.replace('point="C"', 'point="D"'), "unknown point 'D'"),
        ("a.yaml", BUILDING.replace("measurements", "other"), "no measurement"),
        ("a.yaml", BUILDING.replace("[1, 2, {", "[1, 9, {"), "must be from 0 to 4"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_a_broken_file_is_refused_with_the_cause(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        draft_of(tmp_path, name, content)


def test_every_public_layout_imports_and_can_be_read_back(tmp_path):
    folder = shared("data/layouts")
    for file in (file for pattern in ("*/*.json", "*/*.geojson", "*/*.xml", "rmf/*") for file in folder.glob(pattern)):
        site = read_layout(file, Choices()).site()
        write_site(site, tmp_path / "site.yaml")
        assert read_site(tmp_path / "site.yaml", as_draft=True).lanes == site.lanes

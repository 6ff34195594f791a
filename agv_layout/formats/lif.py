"""The VDMA's Layout Interchange Format. It is read leniently, since the standard's own examples break its schema."""

import math
from collections.abc import Collection, Iterator
from typing import Any

from agv_core.files.document import Members, Value
from agv_core.files.sites import MAX_LANES, MAX_NODES, MAX_STATIONS
from agv_core.geometry import Floats, Point, wrap
from agv_core.site import Site, Station, StationKind
from agv_core.vehicle import Vehicle
from agv_layout.formats import extras
from agv_layout.formats.curves import moved_onto, nurbs
from agv_layout.formats.draft import Choices, Draft

OURS = "agvFleet"  # the key for what LIF has no field for, and the vehicle type of an export
MOST = 1000  # layouts, vehicle types, actions, or control points of a curve
ASTRAY = 0.05  # m by which a curve may miss its nodes
ACTIONS = {
    StationKind.LOAD: ("pick", "drop"),
    StationKind.CHARGER: ("startCharging", "stopCharging"),
    StationKind.PARKING: (),
}
LOST_FROM_EDGES = {
    "actions": "actions on edges",
    "loadRestriction": "load restrictions",
    "maxRotationSpeed": "limits on turning speed",
    "minHeight": "limits on height",
    "maxHeight": "limits on height",
}


def read_lif(document: Members, draft: Draft, choices: Choices) -> None:
    layouts = {layout["layoutId"].name(): layout for layout in map(Value.members, document["layouts"].items(MOST))}
    layout = layouts[draft.choose("level", layouts, choices.level, "--level")]
    nodes = [value.members() for value in layout["nodes"].items(MAX_NODES)]
    edges = [value.members() for value in layout["edges"].items(2 * MAX_LANES)]
    types = sorted({name for edge in edges for name in _by_type(edge, "vehicleTypeEdgeProperties")})
    if choices.fleet:
        types = [draft.choose("vehicle type", types, choices.fleet, "--fleet")]

    uses = {}
    for node in nodes:
        draft.add_node(name := node["nodeId"].name(), _position(node["nodePosition"]))
        uses[name] = _use(name, _by_type(node, "vehicleTypeNodeProperties", types).values(), draft)
    elsewhere = {
        node.members()["nodeId"].name()
        for other in layouts.values()
        if other is not layout
        for node in other.listed("nodes", MAX_NODES)
    } - uses.keys()
    for edge in edges:
        if edge["endNodeId"].text() in elsewhere:
            draft.lose("edges to another level", edge["edgeId"].text())
        elif allowed := _by_type(edge, "vehicleTypeEdgeProperties", types):
            _add_edge(edge, allowed, types, draft)
    _add_stations(layout.listed("stations", MAX_STATIONS), uses, draft)


def describe_lif(site: Site, vehicle: Vehicle, name: str, timestamp: str) -> dict[str, Any]:
    nodes, edges, stations = [], [], []
    for node, at_it in extras.stations_by_node(site).items():
        position = dict(zip("xy", site.nodes[node], strict=True))
        properties = {"vehicleTypeId": OURS, **_describe_use(at_it.values())}
        nodes.append(
            {"nodeId": node, "mapId": "map", "nodePosition": position, "vehicleTypeNodeProperties": [properties]}
        )
        for station_name, station in at_it.items():
            stations.append(
                {"stationId": station_name, "interactionNodeIds": [node], OURS: extras.describe_station(station)}
            )
    for number, ((start, end), rules) in enumerate(extras.directed_ways(site, vehicle).items(), start=1):
        properties = {"vehicleTypeId": OURS, "rotationAllowed": False}
        properties |= {"maxSpeed": rules.max_speed} if rules.max_speed < math.inf else {}
        edge = {
            "edgeId": f"e{number}",
            "startNodeId": start,
            "endNodeId": end,
            "vehicleTypeEdgeProperties": [properties],
        }
        edges.append(edge | ({OURS: ours} if (ours := extras.describe_rules(rules)) else {}))
    about = {"projectIdentification": name, "creator": "agv_fleet", "exportTimestamp": timestamp, "lifVersion": "1.0.0"}
    layout = {"layoutId": name, "layoutVersion": "1", "nodes": nodes, "edges": edges, "stations": stations}
    return {"metaInformation": about, "layouts": [layout]}


def _describe_use(stations: Collection[Station]) -> dict[str, object]:
    names = dict.fromkeys(action for station in stations for action in ACTIONS[station.kind])
    actions = [{"actionType": name, "requirementType": "CONDITIONAL", "blockingType": "HARD"} for name in names]
    headings = {station.heading for station in stations} - {None}
    return ({"actions": actions} if actions else {}) | ({"theta": headings.pop()} if len(headings) == 1 else {})


def _by_type(part: Members, key: str, wanted: Collection[str] | None = None) -> dict[str, Members]:
    found = {
        properties["vehicleTypeId"].name(): properties for properties in map(Value.members, part.listed(key, MOST))
    }
    return {name: properties for name, properties in found.items() if wanted is None or name in wanted}


def _position(value: Value) -> Point:
    position = value.members()
    return position["x"].number(), position["y"].number()


def _use(node: str, properties: Collection[Members], draft: Draft) -> tuple[StationKind | None, float | None]:
    """What vehicles do at a node, and which way they face there."""
    actions = {action.members()["actionType"].text() for each in properties for action in each.listed("actions", MOST)}
    for action in sorted(actions.difference(*ACTIONS.values())):
        draft.lose(f"action {action}", node)
    kind = next((kind for kind, names in ACTIONS.items() if actions.intersection(names)), None)
    return kind, next((wrap(each["theta"].number()) for each in properties if "theta" in each), None)


def _add_stations(
    stations: list[Value], uses: dict[str, tuple[StationKind | None, float | None]], draft: Draft
) -> None:
    unlisted = dict(uses)
    for station in map(Value.members, stations):
        name, nodes = station["stationId"].name(), station["interactionNodeIds"].items(MOST)
        for number, node in enumerate(value.one_of(uses, "node") for value in nodes):
            kind, heading = uses[node]
            ours = extras.parse_station(station[OURS].members(), node) if OURS in station else None
            draft.add_station(
                f"{name}_{node}" if number else name, ours or Station(node, kind or StationKind.LOAD, heading)
            )
            unlisted.pop(node, None)
        if len(nodes) != 1:
            draft.lose("a choice of nodes for one station (each became a station)", name)
        if "stationHeight" in station:
            draft.lose("station heights", name)
    for node, (kind, heading) in unlisted.items():
        if kind:
            draft.add_station(node, Station(node, kind, heading))
        elif heading is not None:
            draft.lose("headings at nodes that are no stations", node)


def _add_edge(edge: Members, allowed: dict[str, Members], types: Collection[str], draft: Draft) -> None:
    start, end = (edge[key].one_of(draft.nodes, "node") for key in ("startNodeId", "endNodeId"))
    where, speeds = (
        edge["edgeId"].text(),
        [each["maxSpeed"].number(0) for each in allowed.values() if "maxSpeed" in each],
    )
    rules = extras.parse_rules(edge.within(OURS), min(speeds, default=math.inf))
    if len(allowed) < len(types):
        rules = rules._replace(needs=("_or_".join("_".join(name.split()) for name in sorted(allowed)),))
    curves = [each["trajectory"] for each in allowed.values() if "trajectory" in each]
    if len(curves) > 1 or len(set(speeds)) > 1:
        draft.lose("speeds and curves that differ by vehicle type (choose one with --fleet)", where)
    draft.add_way(start, end, rules, _curve(curves[0], start, end, where, draft) if curves else None)
    for each in allowed.values():
        for what in _lost_from(each):
            draft.lose(what, where)


def _lost_from(properties: Members) -> Iterator[str]:
    yield from (what for key, what in LOST_FROM_EDGES.items() if key in properties and not properties[key].is_empty)
    is_global = "orientationType" in properties and properties["orientationType"].text() == "GLOBAL"
    if "vehicleOrientation" in properties and (is_global or properties["vehicleOrientation"].number()):
        yield "driving backwards or sideways"
    ends = ("rotationAtStartNodeAllowed", "rotationAtEndNodeAllowed")
    if any(properties[key].text() != "BOTH" for key in ends if key in properties):
        yield "bans on turning"


def _curve(value: Value, start: str, end: str, where: str, draft: Draft) -> Floats:
    trajectory = value.members()
    controls = trajectory["controlPoints"].items(MOST)
    weights = [each["weight"].number(1e-6) if "weight" in each else 1.0 for each in map(Value.members, controls)]
    knots = [knot.number() for knot in trajectory["knotVector"].items(2 * MOST)]
    degree = trajectory["degree"].count(20) if "degree" in trajectory else 1
    if (
        not 0 < degree < len(controls) == len(knots) - degree - 1
        or knots != sorted(knots)
        or knots[degree] == knots[-degree - 1]
    ):
        raise value.error(f"degree {degree} needs more control points than that, and {degree + 1} more knots, in order")
    curve, ends = nurbs(list(map(_position, controls)), weights, knots, degree), (draft.nodes[start], draft.nodes[end])
    if max(map(math.dist, curve[[0, -1]], ends)) <= ASTRAY:
        return curve
    if math.dist(curve[0], curve[-1]) <= ASTRAY:
        raise value.error(f"is a loop, and does not lead from {start} to {end}")
    draft.lose("curves that miss their nodes (each was scaled to fit)", where)
    return moved_onto(curve, *ends)

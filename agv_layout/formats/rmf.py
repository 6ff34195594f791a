"""Open-RMF's nav graphs, which are in metres, and its buildings, which are in the pixels of a drawing."""

import math
import statistics
from collections.abc import Callable

import numpy as np

from agv_core.files.document import Members, Value
from agv_core.files.sites import MAX_LANES, MAX_NODES
from agv_core.geometry import Point
from agv_core.site import Station, StationKind
from agv_layout.formats.draft import Choices, Draft, Rules

MAX_LEVELS = 1000
LOAD_KEYS = {"pickup_dispenser", "dropoff_ingestor", "workcell_name"}
LOST = {
    "door_name": "opening doors",
    "dock_name": "docking manoeuvres",
    "lift": "lifts",
    "lift_cabin": "lifts",
    "orientation": "driving only forwards or backwards",
    "orientation_constraint": "driving only forwards or backwards",
}

Parameters = dict[str, Value]


def read_rmf(document: Members, draft: Draft, choices: Choices) -> None:
    levels = {name: value.members() for name, value in document["levels"].entries(MAX_LEVELS).items()}
    level = levels[draft.choose("level", levels, choices.level, "--level")]
    vertices = [_row(value, 3) for value in level["vertices"].items(MAX_NODES)]
    is_building = any(len(row) > 3 for row in vertices)  # it has a height and a name after x and y
    place = _placing(document, levels, level) if is_building else _point
    lanes = [(_ends(row, len(vertices)), _parameters(row)) for row in _rows(level, "lanes")]
    if is_building and lanes:
        graphs = [rules["graph_idx"].text() if "graph_idx" in rules else "0" for _, rules in lanes]
        graph = draft.choose("graph", sorted(set(graphs)), choices.fleet, "--fleet")
        lanes = [lane for lane, its_graph in zip(lanes, graphs, strict=True) if its_graph == graph]

    for number in sorted({end for ends, _ in lanes for end in ends}):
        _add_vertex(f"n{number}", vertices[number], place, draft)
    for ends, parameters in lanes:
        _add_lane(ends, parameters, [_parameters(vertices[end]) for end in ends], draft)
    for row in _rows(level, "walls"):
        first, second = _ends(row, len(vertices))
        draft.plan.walls.append((place(vertices[first]), place(vertices[second])))
    for door in map(_parameters, _rows(level, "doors")):
        draft.lose("opening doors", door["name"].text() if "name" in door else "unnamed")
    for lift in document.within("lifts"):
        draft.lose("lifts", lift)
    if models := level.listed("models", MAX_NODES):
        draft.lose("furniture", f"{len(models)} models")


def _row(value: Value, least: int) -> list[Value]:
    if len(row := value.items(5)) < least:
        raise value.error(f"expected at least {least} items")
    return row


def _rows(level: Members, key: str) -> list[list[Value]]:
    return [_row(value, 2) for value in level.listed(key, 2 * MAX_LANES)]


def _ends(row: list[Value], vertices: int) -> tuple[int, int]:
    return row[0].count(vertices - 1), row[1].count(vertices - 1)


def _point(row: list[Value]) -> Point:
    return row[0].number(), row[1].number()


def _parameters(row: list[Value]) -> Parameters:
    """Those that are set. A building gives each as [type, value]."""
    given = {} if row[-1].is_single else row[-1].members()
    values = {
        key: value if value.is_single else _row(value, 1)[-1] for key, value in given.items() if not value.is_empty
    }
    return {key: value for key, value in values.items() if not value.is_empty}


def _is_set(parameters: Parameters, key: str) -> bool:
    return key in parameters and parameters[key].flag()


def _add_vertex(node: str, row: list[Value], place: Callable[[list[Value]], Point], draft: Draft) -> None:
    """Any named vertex can be the goal of a task, so it becomes a station."""
    draft.add_node(node, place(row))
    parameters = _parameters(row)
    label = row[3] if len(row) > 3 and not row[3].is_empty else parameters.get("name")
    is_load = not LOAD_KEYS.isdisjoint(parameters)
    if _is_set(parameters, "is_charger"):
        draft.add_station(label.name() if label else node, Station(node, StationKind.CHARGER))
    elif _is_set(parameters, "is_parking_spot") and not is_load:
        draft.add_station(label.name() if label else node, Station(node, StationKind.PARKING))
    elif label or is_load:
        draft.add_station(label.name() if label else node, Station(node))
    _note_losses(parameters, node, draft)


def _add_lane(ends: tuple[int, int], parameters: Parameters, at_ends: list[Parameters], draft: Draft) -> None:
    start, end = (f"n{number}" for number in ends)
    speed = parameters["speed_limit"].number(0) if "speed_limit" in parameters else 0
    zones = list(dict.fromkeys(each["mutex"].name() for each in (parameters, *at_ends) if "mutex" in each))
    for zone in zones[1:]:
        draft.lose("a second exclusive zone on one lane", zone)
    rules = Rules(speed or math.inf, zones[0] if zones else None)
    draft.add_way(start, end, rules)
    if _is_set(parameters, "bidirectional"):
        draft.add_way(end, start, rules)
    _note_losses(parameters, " - ".join(sorted((start, end))), draft)


def _note_losses(parameters: Parameters, where: str, draft: Draft) -> None:
    for key, what in LOST.items():
        if key in parameters:
            draft.lose(what, where)


def _placing(document: Members, levels: dict[str, Members], level: Members) -> Callable[[list[Value]], Point]:
    """From a level's pixels to metres. Its fiducials line it up with the reference level, if they share two."""
    system = document.get("coordinate_system")
    if system and system.keyword(("reference_image", "cartesian_meters"), "coordinate system") == "cartesian_meters":
        return _point
    named = document.get("reference_level_name")
    reference = levels[named.one_of(levels, "level") if named and not named.is_empty else next(iter(levels))]
    ours, theirs = _fiducials(level), _fiducials(reference)
    factor, offset = 1 + 0j, 0j
    if level is not reference and len(shared := sorted(ours.keys() & theirs.keys())) >= 2:
        factor, offset = np.polyfit([ours[name] for name in shared], [theirs[name] for name in shared], 1)
        level = reference
    scale = _scale(level)

    def place(row: list[Value]) -> Point:
        pixel = complex(factor * complex(*_point(row)) + offset)
        return scale * pixel.real, -scale * pixel.imag

    return place


def _fiducials(level: Members) -> dict[str, complex]:
    rows = (_row(value, 3) for value in level.listed("fiducials", MAX_NODES))
    return {row[2].text(): complex(*_point(row)) for row in rows if not row[2].is_empty}


def _scale(level: Members) -> float:
    """Metres a pixel."""
    points, scales = [_point(_row(value, 2)) for value in level["vertices"].items(MAX_NODES)], []
    for row in _rows(level, "measurements"):
        first, second = _ends(row, len(points))
        if (pixels := math.dist(points[first], points[second])) and "distance" in (parameters := _parameters(row)):
            scales.append(parameters["distance"].number(1e-3) / pixels)
    if not scales:
        raise level["vertices"].error("these are in pixels, and the level has no measurement to give their scale")
    return statistics.fmean(scales)

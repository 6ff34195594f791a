"""Nav2's route graphs. Whatever `crs` they declare, they are in metres in the map's frame."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from agv_core.files.document import Members, Value
from agv_core.files.sites import MAX_LANES, MAX_NODES, MAX_STATIONS
from agv_core.geometry import Floats, Point
from agv_core.site import Site
from agv_core.vehicle import Vehicle
from agv_layout.formats import extras
from agv_layout.formats.draft import Choices, Draft

OURS = "agv_fleet"  # the key in `metadata` for what Nav2 has no word for
MAX_VERTICES = 10_000


def read_geojson(document: Members, draft: Draft, choices: Choices) -> None:
    features = [value.members() for value in document["features"].items(MAX_NODES + 2 * MAX_LANES)]
    names: dict[str, str] = {}
    for feature in features:
        if not _is_edge(feature):
            _add_node(feature, names, draft)
    for feature in filter(_is_edge, features):
        properties = feature["properties"].members()
        start, end = (names[properties[key].one_of(names, "node")] for key in ("startid", "endid"))
        metadata = properties.within("metadata")
        rules = extras.parse_rules(metadata.within(OURS), _speed_limit(metadata, choices.max_speed))
        draft.add_way(start, end, rules, _polyline(feature.within("geometry"), draft.nodes[start], draft.nodes[end]))
        _note_losses(properties, f"{start} - {end}", draft)


def describe_geojson(site: Site, vehicle: Vehicle, name: str) -> dict[str, Any]:
    numbers, features = {}, list[dict[str, Any]]()

    def add(properties: Mapping[str, object], shape: str, coordinates: object) -> None:
        geometry = {"type": shape, "coordinates": coordinates}
        features.append({"type": "Feature", "properties": {"id": len(features), **properties}, "geometry": geometry})

    for node, stations in extras.stations_by_node(site).items():
        numbers[node] = len(features)
        described = {name: extras.describe_station(station) for name, station in stations.items()}
        ours = {"name": node} | ({"stations": described} if stations else {})
        add({"frame": "map", "metadata": {OURS: ours}}, "Point", site.nodes[node])
    for (start, end), rules in extras.directed_ways(site, vehicle).items():
        metadata: dict[str, object] = {OURS: extra} if (extra := extras.describe_rules(rules)) else {}
        if rules.max_speed < math.inf:
            # Nav2 plans by the first of these, and drives by the second.
            metadata["abs_speed_limit"] = rules.max_speed
            metadata["speed_limit"] = round(min(100 * rules.max_speed / vehicle.max_speed, 100.0), 2)
        properties = {"startid": numbers[start], "endid": numbers[end]} | ({"metadata": metadata} if metadata else {})
        add(properties, "MultiLineString", [[site.nodes[start], site.nodes[end]]])
    crs = {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::3857"}}
    return {"type": "FeatureCollection", "name": name, "crs": crs, "features": features}


def _is_edge(feature: Members) -> bool:
    return "startid" in feature.within("properties") or feature["geometry"].members()["type"].text() != "Point"


def _add_node(feature: Members, names: dict[str, str], draft: Draft) -> None:
    properties = feature["properties"].members()
    ours, number = properties.within("metadata").within(OURS), properties["id"].name()
    if number in names:
        raise properties["id"].error(f"node {number} is given twice")
    names[number] = node = ours["name"].name() if "name" in ours else f"n{number}"
    draft.add_node(node, _position(feature["geometry"].members()["coordinates"]))
    for name, value in ours["stations"].entries(MAX_STATIONS).items() if "stations" in ours else ():
        draft.add_station(name, extras.parse_station(value.members(), node))
    if "frame" in properties and properties["frame"].text() != "map":
        draft.lose("frames other than map, which were taken for it", node)
    _note_losses(properties, node, draft)


def _position(value: Value) -> Point:
    """GeoJSON allows a height after x and y."""
    coordinates = value.items(3)
    return (coordinates[0].number(), coordinates[1].number()) if len(coordinates) == 3 else value.point()


def _polyline(geometry: Members, start: Point, end: Point) -> Floats | None:
    lines = geometry.listed("coordinates", MAX_VERTICES)
    if lines and geometry["type"].text() == "MultiLineString":
        lines = [vertex for line in lines for vertex in line.items(MAX_VERTICES)]
    if len(lines) <= 2:
        return None
    points = list(map(_position, lines))
    is_backwards = math.dist(points[0], start) > math.dist(points[-1], start)
    return np.array([start, *(points[-2:0:-1] if is_backwards else points[1:-1]), end])


def _speed_limit(metadata: Members, max_speed: float) -> float:
    """Nav2 reads `speed_limit` as a share in one place and as a percentage in another. To it, 0 is no limit."""
    if "abs_speed_limit" in metadata:
        return metadata["abs_speed_limit"].number(0) or math.inf
    limit = metadata["speed_limit"].number(0, 100) if "speed_limit" in metadata else 0
    return round(max_speed * (limit if limit <= 1 else limit / 100), 3) or math.inf


def _note_losses(properties: Members, where: str, draft: Draft) -> None:
    if "cost" in properties:
        draft.lose("edge costs", where)
    for operation in properties.within("operations"):
        draft.lose(f"operation {operation}", where)
    for key in sorted(properties.within("metadata").keys() - {OURS, "speed_limit", "abs_speed_limit"}):
        draft.lose(f"metadata {key}", where)

"""openTCS plant models, which are in millimetres and degrees."""

import math
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np

from agv_core.errors import InputError, unknown
from agv_core.files.document import MAX_COORDINATE
from agv_core.files.sites import MAX_NODES
from agv_core.files.text import parse_number, read_text
from agv_core.geometry import Floats, Point, wrap
from agv_core.site import Station, StationKind
from agv_layout.formats.curves import bezier
from agv_layout.formats.draft import Draft, Rules

DRAWING_UNIT = 50.0  # mm, unless the model gives another


def read_opentcs(file: Path, draft: Draft) -> None:
    try:
        root = ElementTree.fromstring(read_text(file))
    except ElementTree.ParseError as error:
        raise InputError(f"not valid XML: {error}", file) from None
    if root.tag != "model":
        raise InputError(f"not an openTCS plant model: it begins with <{root.tag}>, not <model>", file)
    _Model(root, draft).read()


class _Model:
    def __init__(self, root: Element, draft: Draft) -> None:
        self._root, self._draft = root, draft
        self._headings: dict[str, float | None] = {}
        self._zones: dict[str, list[str]] = {}  # by the name of a point or a path

    def read(self) -> None:
        if len(points := self._root.findall("point")) > MAX_NODES:
            raise InputError(f"has {len(points)} nodes, and the limit is {MAX_NODES}", self._draft.file)
        for point in points:
            self._add_point(point)
        for block in self._root.iterfind("block"):
            self._add_block(block)
        for path in self._root.iterfind("path"):
            self._add_path(path)
        for location in self._root.iterfind("location"):
            self._add_location(location)
        taken = {station.node for station in self._draft.stations.values()}
        for point in self._root.iterfind("point[@type='PARK_POSITION']"):
            if (name := self._text(point, "name")) not in taken:
                self._draft.add_station(name, Station(name, StationKind.PARKING, self._headings[name]))
        for vehicle in self._root.iterfind("vehicle"):
            self._draft.lose("vehicles", self._text(vehicle, "name"))

    def _add_point(self, point: Element) -> None:
        keys = ("xPosition", "yPosition") if "xPosition" in point.attrib else ("positionX", "positionY")  # since 6.0
        x, y = (self._number(point, key) / 1000 for key in keys)
        self._draft.add_node(name := self._text(point, "name"), (x, y))
        is_free = point.get("vehicleOrientationAngle", "NaN") == "NaN"
        self._headings[name] = None if is_free else wrap(math.radians(self._number(point, "vehicleOrientationAngle")))

    def _add_block(self, block: Element) -> None:
        name = self._text(block, "name")
        if block.get("type", "SINGLE_VEHICLE_ONLY") != "SINGLE_VEHICLE_ONLY":
            self._draft.lose("same-direction blocks (robots take turns on any single lane)", name)
            return
        for member in block.iterfind("member"):
            self._zones.setdefault(self._text(member, "name"), []).append(name)

    def _add_path(self, path: Element) -> None:
        name, start, end = (
            self._text(path, "name"),
            self._node(path, "sourcePoint"),
            self._node(path, "destinationPoint"),
        )
        if path.get("locked") == "true":
            self._draft.lose("locked paths", name)
            return
        if path.find("peripheralOperation") is not None:
            self._draft.lose("working doors and other peripherals", name)
        zones = list(dict.fromkeys(zone for member in (name, start, end) for zone in self._zones.get(member, ())))
        for zone in zones[1:]:
            self._draft.lose("a second exclusive zone on one lane", zone)
        curve = self._curve(path, self._draft.nodes[start], self._draft.nodes[end])
        for key, ends, step in (("maxVelocity", (start, end), 1), ("maxReverseVelocity", (end, start), -1)):
            if key in path.attrib and (speed := abs(self._number(path, key)) / 1000):  # 0 forbids that direction
                self._draft.add_way(*ends, Rules(speed, zones[0] if zones else None), curve[::step])

    def _curve(self, path: Element, start: Point, end: Point) -> Floats:
        """Control points are in the units of the drawing, whose y runs downwards."""
        layout, drawing = path.find("pathLayout"), self._root.find("visualLayout")
        x_unit, y_unit = (DRAWING_UNIT if drawing is None else self._number(drawing, f"scale{axis}") for axis in "XY")
        controls = [
            (self._number(control, "x") * x_unit / 1000, -self._number(control, "y") * y_unit / 1000)
            for control in path.iterfind("pathLayout/controlPoint")
        ]
        points, kind = [start, *controls, end], "DIRECT" if layout is None else layout.get("connectionType")
        if kind == "BEZIER_3" and len(controls) == 5:
            return np.concatenate([bezier(points[:4]), bezier(points[3:])])
        if kind == "BEZIER" and len(controls) <= 2:
            return bezier(points)
        if kind not in ("DIRECT", "POLYPATH"):
            self._draft.lose(f"the shape of {kind} paths, which are now straight", self._text(path, "name"))
        return np.array(points if kind == "POLYPATH" else [start, end])

    def _add_location(self, location: Element) -> None:
        name, links = self._text(location, "name"), location.findall("link")
        if not links or location.get("locked") == "true":
            self._draft.lose("locations that are locked, or linked to no point", name)
            return
        kinds = [kind for kind in self._root.iterfind("locationType") if kind.get("name") == location.get("type")]
        operations = [each.get("name", "") for kind in kinds for each in kind.iterfind("allowedOperation")]
        charges = any("charg" in operation.lower().replace("discharg", "") for operation in operations)
        for number, link in enumerate(links):
            node = self._node(link, "point")
            station = Station(node, StationKind.CHARGER if charges else StationKind.LOAD, self._headings[node])
            self._draft.add_station(f"{name}_{node}" if number else name, station)
        if len(links) > 1:
            self._draft.lose("a choice of points for one location (each became a station)", name)

    def _text(self, element: Element, key: str) -> str:
        if not (text := element.get(key, "").strip()):
            raise self._error(element, f"missing {key}")
        return text

    def _number(self, element: Element, key: str) -> float:
        text = self._text(element, key)
        try:
            return parse_number(text, -1000 * MAX_COORDINATE, 1000 * MAX_COORDINATE)
        except InputError as error:
            raise self._error(element, f"{key}: {error}") from None

    def _node(self, element: Element, key: str) -> str:
        if (name := self._text(element, key)) not in self._headings:
            raise self._error(element, unknown("point", name, self._headings))
        return name

    def _error(self, element: Element, cause: str) -> InputError:
        return InputError(cause, self._draft.file, f"{element.tag} {element.get('name', '')}".strip())

"""Pictures of a run, drawn from its trace."""

import colorsys
import json
import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from agv_core.files.maps import map_image
from agv_core.geometry import Point, Pose
from agv_core.site import StationKind
from agv_sim import people
from agv_sim.scenario import Scenario

PICTURE_SIZE = 1400  # pixels along the longer side
FILM_SIZE = 640
SMOOTHING = 2  # drawn this many times too large, and shrunk
MOST_FRAMES = 400
FRAME_TIME = 60  # ms
SHORTEST_STEP = 0.5  # s of the run between frames
TRAIL_STEP = 0.3  # s
MOST_TRAIL_POINTS = 20_000

INK, LANE, LOAD = "#1f2933", "#c3ccd6", "#f5c542"
STATION_COLOURS = {StationKind.LOAD: "#b7791f", StationKind.PARKING: "#7b8794", StationKind.CHARGER: "#2f9e6e"}


class Moment(NamedTuple):
    time: float
    robots: dict[str, Pose]
    people: list[Point]
    loaded: frozenset[str]
    delivered: int


def draw_picture(scenario: Scenario, trace: Path, duration: float, file: Path) -> None:
    """Where each robot drove, and where it ended."""
    canvas = Canvas(scenario, PICTURE_SIZE)
    moments = list(_moments(trace, max(TRAIL_STEP, duration / MOST_TRAIL_POINTS)))
    canvas.paint(moments[-1], trails=moments).save(file, "PNG")


def draw_film(scenario: Scenario, trace: Path, duration: float, file: Path) -> None:
    canvas = Canvas(scenario, FILM_SIZE)
    first, *rest = (
        canvas.paint(moment).quantize(64) for moment in _moments(trace, max(SHORTEST_STEP, duration / MOST_FRAMES))
    )
    first.save(file, "GIF", save_all=True, append_images=rest, duration=FRAME_TIME, loop=0)


def _moments(trace: Path, step: float) -> Iterator[Moment]:
    """One every `step` seconds, and the last."""
    loaded: frozenset[str] = frozenset()
    moment, due, delivered = Moment(0.0, {}, [], loaded, 0), 0.0, 0
    with trace.open(encoding="utf-8") as lines:
        for line in map(json.loads, lines):
            if line["type"] == "poses":
                robots = {name: Pose(*pose) for name, pose in line["robots"].items()}
                moment = Moment(line["t"], robots, line["people"], loaded, delivered)
                if moment.time >= due:
                    due += step
                    yield moment
            elif line["type"] in ("pick", "drop"):
                loaded, delivered = loaded ^ {line["robot"]}, delivered + (line["type"] == "drop")
    yield moment._replace(loaded=loaded, delivered=delivered)


class Canvas:
    def __init__(self, scenario: Scenario, size: int) -> None:
        grid = scenario.site.grid
        self._scenario = scenario
        self._scale = SMOOTHING * size / max(grid.size)  # pixels a metre
        self._font = ImageFont.load_default(SMOOTHING * max(11, size // 70))
        self._colours = {name: _colour(number) for number, name in enumerate(scenario.robots)}
        width, height = (max(round(extent * self._scale), SMOOTHING) for extent in grid.size)
        self._background = map_image(grid).resize((width, height), Image.Resampling.BOX).convert("RGB")
        self._draw_site(ImageDraw.Draw(self._background))

    def paint(self, moment: Moment, trails: Iterable[Moment] = ()) -> Image.Image:
        image = self._background.copy()
        draw = ImageDraw.Draw(image)
        self._draw_trails(draw, list(trails))
        for fault in self._scenario.faults:
            if fault.obstacle and fault.is_active(moment.time):
                self._disc(draw, fault.obstacle[:2], fault.obstacle[2], "#d64545")
        for person in moment.people:
            self._disc(draw, person, people.RADIUS, INK)
        for name, pose in moment.robots.items():
            self._draw_robot(draw, pose, self._colours[name], name in moment.loaded)
        caption = f"{moment.time:.0f} s, {moment.delivered} of {len(self._scenario.orders)} delivered"
        draw.text((4 * SMOOTHING, 2 * SMOOTHING), caption, INK, self._font, stroke_width=SMOOTHING, stroke_fill="white")
        return image.reduce(SMOOTHING)

    def _draw_site(self, draw: ImageDraw.ImageDraw) -> None:
        site = self._scenario.site
        for lane in site.lanes:
            draw.line(self._pixels([site.nodes[lane.start], site.nodes[lane.end]]), LANE, SMOOTHING)
        for station in site.stations.values():
            self._disc(draw, site.nodes[station.node], self._scenario.vehicle.width / 3, STATION_COLOURS[station.kind])

    def _draw_trails(self, draw: ImageDraw.ImageDraw, moments: list[Moment]) -> None:
        for number, (name, colour) in enumerate(self._colours.items()):
            # Robots share lanes, so each trail is set a little to one side to keep them all in view.
            shift = self._scenario.vehicle.width * ((number + 0.5) / len(self._colours) - 0.5)
            poses = [moment.robots[name] for moment in moments if name in moment.robots]
            if poses:
                draw.line(self._pixels([(x + shift, y + shift) for x, y, _ in poses]), colour, SMOOTHING)

    def _draw_robot(self, draw: ImageDraw.ImageDraw, pose: Pose, colour: str, is_loaded: bool) -> None:
        vehicle = self._scenario.vehicle
        shape = np.array([(-1, -1), (0.6, -1), (1, 0), (0.6, 1), (-1, 1)]) * (vehicle.length / 2, vehicle.width / 2)
        draw.polygon(self._pixels(pose.transform(shape)), colour, INK)
        if is_loaded:
            self._disc(draw, pose.point, vehicle.width / 3, LOAD)

    def _disc(self, draw: ImageDraw.ImageDraw, centre: Point, radius: float, colour: str) -> None:
        (x, y), radius = self._pixels([centre])[0], radius * self._scale
        draw.ellipse((x - radius, y - radius, x + radius, y + radius), colour)

    def _pixels(self, points: Iterable[Iterable[float]]) -> list[Point]:
        on_map = self._scenario.site.grid.origin.inverse().transform(np.array(points, float)) * self._scale
        return [(x, self._background.height - y) for x, y in on_map.tolist()]


def _colour(number: int) -> str:
    """Hues a golden angle apart, which stay distinct however many there are."""
    red, green, blue = colorsys.hsv_to_rgb((0.58 + number * (math.sqrt(5) - 1) / 2) % 1, 0.75, 0.85)
    return f"#{round(255 * red):02x}{round(255 * green):02x}{round(255 * blue):02x}"

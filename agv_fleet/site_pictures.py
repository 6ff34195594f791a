"""Pictures of a site: its lanes and stations, what a check found, and where robots waited."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.transforms import Affine2D

from agv_core.files.maps import map_image
from agv_core.geometry import Point
from agv_core.grid import OCCUPIED, OccupancyGrid
from agv_core.site import Lane, Site, StationKind
from agv_fleet.pictures import INK, STATION_COLOURS
from agv_layout.check import Finding, Severity, Verdict

LONGER_SIDE = 12.0  # inches
DOTS_AN_INCH = 130
MOST_LABELS = 120  # beyond which they would hide the site
TWO_WAY, ONE_WAY, SLOW, ZONE, KEEPOUT, CUT = "#52606d", "#2680c2", "#9446ed", "#f7d070", "#c1e5be", "#f0883e"
SEVERITY_COLOURS = {Severity.ERROR: "#d61f1f", Severity.WARNING: "#d9a400"}
MARKERS = {StationKind.LOAD: "s", StationKind.PARKING: "o", StationKind.CHARGER: "D"}


def draw_site(site: Site, file: Path, verdict: Verdict | None = None) -> None:
    """Findings are numbered as `agv site check` lists them."""
    figure, axes = site_figure(site)
    if verdict:
        cuts = [point for cut in verdict.cuts if len(cut.stations) > 1 for point in cut.points]
        if cuts:
            _dots(axes, cuts, s=45, c=CUT, marker="x", label="a blockage cuts the site")
        _mark_findings(axes, verdict.findings)
    save(figure, file)


def site_figure(site: Site) -> tuple[Figure, Axes]:
    corners = site.grid.origin.transform(np.array([(0, 0), (1, 0), (0, 1), (1, 1)]) * site.grid.size)
    points = np.array([*corners, *site.nodes.values()])
    low, high = points.min(axis=0), points.max(axis=0)
    width, height = LONGER_SIDE * (high - low) / (high - low).max()
    figure = Figure((max(width, 6) + 0.8, height + 1.4), DOTS_AN_INCH, layout="constrained")
    axes = figure.add_subplot(xlabel="m")
    paint(axes, site.grid, np.asarray(map_image(site.grid))[::-1], cmap="gray", vmin=-60, vmax=254)
    if site.keepout:
        paint(
            axes,
            site.keepout,
            np.where(site.keepout.cells == OCCUPIED, 0.4, np.nan),
            cmap="Reds",
            clim=(0, 1),
            alpha=0.6,
        )
        axes.fill([], [], KEEPOUT, label="keepout")
    thinning = min(1.0, 25 / math.sqrt(len(site.lanes) + 1))  # so that a large site stays legible
    _draw_lanes(axes, site, thinning, arrow=thinning * (high - low).max() / 110)
    _draw_stations(axes, site, thinning)
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect="equal")
    return figure, axes


def paint(axes: Axes, grid: OccupancyGrid, values: np.ndarray, **style: Any) -> AxesImage:
    """A value for each cell of a grid, in the map's frame."""
    frame = Affine2D().rotate(grid.origin.yaw).translate(*grid.origin.point) + axes.transData
    return axes.imshow(values, origin="lower", extent=(0, grid.size[0], 0, grid.size[1]), transform=frame, **style)


def save(figure: Figure, file: Path) -> None:
    figure.axes[0].legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=5, frameon=False, fontsize=9)
    figure.savefig(file, format="png")


def _draw_lanes(axes: Axes, site: Site, thinning: float, arrow: float) -> None:
    def ends(lanes: Sequence[Lane]) -> np.ndarray:
        return np.array([(site.nodes[lane.start], site.nodes[lane.end]) for lane in lanes]).reshape(-1, 2, 2)

    top_speed = max((lane.max_speed for lane in site.lanes), default=0.0)
    one_way = [lane for lane in site.lanes if lane.one_way]
    for label, lanes, colour, width in (
        ("zone", [lane for lane in site.lanes if lane.zone], ZONE, 8.0),
        ("slower", [lane for lane in site.lanes if lane.max_speed < top_speed], SLOW, 4.0),
        ("two-way", [lane for lane in site.lanes if not lane.one_way], TWO_WAY, 1.4),
        ("one-way", one_way, ONE_WAY, 1.4),
    ):
        if lanes:
            axes.add_collection(LineCollection(list(ends(lanes)), colors=colour, lw=width * thinning, label=label))
    starts, stops = ends(one_way).transpose(1, 0, 2)
    lengths = np.linalg.norm(stops - starts, axis=1, keepdims=True)
    ahead, middles = arrow * (stops - starts) / lengths, (starts + stops) / 2
    aside = ahead[:, ::-1] * (-0.35, 0.35)
    heads = np.stack([middles - ahead / 2 + aside, middles + ahead / 2, middles - ahead / 2 - aside], axis=1)
    axes.add_collection(PolyCollection(list(heads[lengths[:, 0] > arrow]), color=ONE_WAY, lw=0, zorder=2))


def _draw_stations(axes: Axes, site: Site, thinning: float) -> None:
    for kind, marker in MARKERS.items():
        if points := [site.point_of(name) for name, station in site.stations.items() if station.kind is kind]:
            _dots(axes, points, s=40 * thinning, c=STATION_COLOURS[kind], marker=marker, label=kind)
    for name in site.stations if len(site.stations) <= MOST_LABELS else ():
        axes.annotate(name, site.point_of(name), (4, 4), textcoords="offset points", size=6, c=INK, parse_math=False)


def _dots(axes: Axes, points: Sequence[Point], **style: Any) -> None:
    axes.scatter([x for x, _ in points], [y for _, y in points], zorder=3, **style)


def _mark_findings(axes: Axes, findings: Sequence[Finding]) -> None:
    for severity, colour in SEVERITY_COLOURS.items():
        if points := [finding.point for finding in findings if finding.point and finding.severity is severity]:
            _dots(axes, points, s=260, c="none", edgecolors=colour, lw=2, label=severity)
    for number, finding in enumerate(findings[:MOST_LABELS], start=1):
        if finding.point:
            colour = SEVERITY_COLOURS[finding.severity]
            axes.annotate(str(number), finding.point, (9, -13), textcoords="offset points", c=colour, weight="bold")

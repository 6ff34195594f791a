"""The whole check, stage by stage. Each stage needs the one before to have passed."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from agv_core.errors import InputError
from agv_core.ports import LANE_MARGIN
from agv_core.site import Site, StationKind
from agv_core.vehicle import Vehicle
from agv_layout.check.bays import can_change_places, find_bays
from agv_layout.check.clearance import clearance_findings
from agv_layout.check.cuts import Cut, find_cuts
from agv_layout.check.findings import Finding, Severity, at_station
from agv_layout.check.reach import main_part, unreachable_stations, unused_lanes
from agv_layout.check.traps import trap_findings
from agv_swarm.roadmap import Roadmap, compile_roadmap
from agv_swarm.roadmap.lanes import drawn_lanes


@dataclass(frozen=True)
class Verdict:
    findings: Sequence[Finding]  # errors first
    most_robots: int = 0
    bays: Sequence[str] = ()  # the stations at which robots can all stand at once, out of the way
    cuts: Sequence[Cut] = ()

    @property
    def passes(self) -> bool:
        return not _has_error(self.findings)


def check_site(site: Site, vehicle: Vehicle, robots: int | None = None) -> Verdict:
    """With no number of robots, the verdict is for any fleet up to its `most_robots`."""
    if not site.lanes:
        return Verdict([Finding(Severity.ERROR, "site", "it has no lanes", "Draw some, or use `agv site generate`")])
    graph = drawn_lanes(site, turning_radius=(site.largest_vehicle or vehicle).radius + LANE_MARGIN)
    served = main_part(graph, site)
    findings = [*unreachable_stations(graph, site, served), *unused_lanes(graph, site, served)]
    if not site.stations:
        findings.append(Finding(Severity.ERROR, "site", "it has no stations", "Add some under `stations`"))
    findings += clearance_findings(graph, site, vehicle)
    if _has_error(findings):
        return Verdict(_errors_first(findings))
    try:
        # Arcs take long to find, and add no conflict. A vehicle that turns at once gets none.
        roadmap = compile_roadmap(site, replace(vehicle, max_turn_rate=math.inf))
    except InputError as error:
        return Verdict(_errors_first([_refusal(site, error), *findings]))

    bays, traps = find_bays(roadmap), list(trap_findings(roadmap))
    most_robots = 1 if traps else max(len(bays) - _needs_a_spare(roadmap, bays), 1)
    findings += [trap._replace(severity=Severity.WARNING) for trap in traps] if robots == 1 else traps
    findings += _station_findings(roadmap, bays)
    if robots is not None and robots > most_robots and not traps:
        cause = f"{robots} robots each need a bay out of the way, and there is room for {most_robots}"
        fix = f"Add {robots - most_robots + (not bays)} parking stations, each on a spur of its own"
        findings.append(Finding(Severity.ERROR, "site", cause, fix))
    return Verdict(_errors_first(findings), most_robots, bays, find_cuts(graph.subgraph(served), site))


def _refusal(site: Site, error: InputError) -> Finding:
    """Why the site did not compile into a roadmap."""
    if (station := error.place.removeprefix("stations.").removesuffix(".heading")) in site.stations:
        return at_station(Severity.ERROR, site, station, error.cause, "Change its heading, or give it more room")
    fix = "Enter this vehicle's size there" if error.place == "largest_vehicle" else "Redraw the lanes"
    point = site.nodes.get(error.place.removeprefix("node "))
    return Finding(Severity.ERROR, error.place or "site", error.cause, fix, point)


def _needs_a_spare(roadmap: Roadmap, bays: Sequence[str]) -> bool:
    """To reach a charger, a robot may have to change places with the one that is there."""
    is_all_chargers = all(roadmap.site.stations[name].kind is StationKind.CHARGER for name in bays)
    return bool(roadmap.vehicle.battery) and not is_all_chargers and not can_change_places(roadmap, bays)


def _station_findings(roadmap: Roadmap, bays: Sequence[str]) -> Iterator[Finding]:
    site, counted, kinds = roadmap.site, set(bays), []
    for name, station in site.stations.items():
        if not roadmap.open_places[roadmap.stations[name]]:
            cause = "the lanes to it are too narrow for this vehicle, or need capabilities that it lacks"
            yield at_station(Severity.WARNING, site, name, cause, "Make sure that another vehicle serves it")
            continue
        kinds.append(station.kind)
        if station.kind is not StationKind.LOAD and name not in counted:
            cause = "a robot that stands here is in the way of others, so it does not count as a bay"
            yield at_station(Severity.WARNING, site, name, cause, "Move it to a spur or siding of its own")
    if not roadmap.open_places[len(roadmap.stops) :].any():
        yield Finding(Severity.ERROR, "site", "no lane is open to this vehicle", "Check its size and capabilities")
    if roadmap.vehicle.battery and StationKind.CHARGER not in kinds:
        yield Finding(Severity.ERROR, "site", "the vehicle has a battery, and can get to no charger", "Add a charger")
    if kinds.count(StationKind.LOAD) < 2:
        yield Finding(Severity.WARNING, "site", "an order needs two load stations", "Add stations with no `kind`")


def _has_error(findings: Sequence[Finding]) -> bool:
    return any(finding.severity is Severity.ERROR for finding in findings)


def _errors_first(findings: Sequence[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: finding.severity is not Severity.ERROR)

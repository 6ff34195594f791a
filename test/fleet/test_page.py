"""The operators' page, in Chromium. Any error that it logs, and any request to another host, fails the test."""

import io
import re
import shutil

import pytest

from agv_fleet.console.api.call import Console
from agv_fleet.console.recording import Recording
from agv_fleet.console.replay import Replay
from agv_fleet.console.tokens import Holder, add_token, read_tokens
from agv_sim.simulation import Simulation
from agv_sim.trace import Trace

from support.console import NODES, PATIENCE, RING, running_fleet, serving, until
from support.sites import make_scenario

sync_api = pytest.importorskip("playwright.sync_api")
expect = sync_api.expect

MARKUP = "<img src=x onerror=alert(1)>"
ON_SCREEN = "async (point) => (await import('/static/map/camera.js')).camera.toScreen(point)"
IS_PAINTED = """([x, y]) => document.getElementById('plans').getContext('2d').getImageData(x - 2, y - 2, 5, 5).data
    .some((value) => value > 0)"""


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    expect.set_options(timeout=1000 * PATIENCE)
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])


@pytest.fixture
def page(browser):
    page, faults = browser.new_page(viewport={"width": 1024, "height": 700}, has_touch=True), []
    page.set_default_timeout(1000 * PATIENCE)
    page.on("pageerror", faults.append)
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("request", lambda request: "//127.0.0.1:" in request.url or faults.append(request.url))
    yield page
    page.close()
    assert not faults


@pytest.fixture
def console(api, page):
    """It depends on the page last, so that the page is closed before its console."""
    page.goto(api.address)
    expect(page.locator("#summary")).to_contain_text("2/2 running")
    return page


def press(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).click()


def tap(page, point):
    x, y = page.evaluate(ON_SCREEN, list(point))
    page.locator("#bodies").tap(position={"x": x, "y": y})


def is_painted(page, point):
    return page.evaluate(IS_PAINTED, page.evaluate(ON_SCREEN, list(point)))


def test_an_order_is_made_by_tapping_two_stations_and_is_seen_delivered(console, world):
    press(console, "New order")
    tap(console, NODES["a"])
    expect(console.locator("#hint")).to_contain_text("From a.")
    tap(console, NODES["d"])
    console.get_by_label("Id").fill(MARKUP)
    press(console, "Create order")
    order = console.locator(".item.chosen")
    expect(order.locator(".history")).to_contain_text(re.compile("Given.*Awarded.*Lifted.*Delivered"))
    expect(order).to_contain_text(f"{MARKUP}delivereda → d")
    expect(console.locator("#summary")).to_contain_text("1 delivered")
    assert [(it.action, it.order) for it in world.simulation.loads.handovers] == [("pick", MARKUP), ("drop", MARKUP)]


def test_a_lane_is_closed_and_the_route_goes_round_it(console, api, world):
    south, north, floor = (7, 0), (10, 6), world.simulation.floor
    world.slow_down_when = lambda: floor.pose("p").x > -1
    api.send("PUT", "/api/robots/q/mode", {"mode": "draining"})
    api.give("one", "b", "c")
    until(lambda: world.is_slow and is_painted(console, south))
    assert not is_painted(console, north)
    press(console, "Close a lane")
    tap(console, (15, 0))
    expect(console.locator("#side > .note")).to_contain_text("Close lane b \N{EN DASH} m")
    world.slow_down_when = lambda: floor.pose("p").y > 3
    world.hurry()
    until(lambda: world.is_slow and is_painted(console, north) and not is_painted(console, south))
    expect(console.locator("#side > .note")).to_contain_text("Acknowledged by 2 of 2")
    world.hurry()
    expect(console.locator("#summary")).to_contain_text("1 delivered")


def test_a_robot_is_switched_off_and_another_takes_over_its_work(console, api, world):
    world.slow_down_when = lambda: world.simulation.floor.pose("p").x > 2
    api.give("one", "b", "c")
    until(lambda: world.is_slow)
    robot = console.locator(".item[data-key=p]")
    expect(robot).to_contain_text("pfetchingone")
    robot.click()
    press(console, "Switch off")
    expect(console.get_by_role("button", name="Switch on")).to_be_visible()
    console.get_by_label("Speed").select_option("20")
    expect(robot).to_contain_text("silent")
    expect(console.locator("#summary")).to_contain_text("1 delivered")
    assert {handover.robot for handover in world.simulation.loads.handovers} == {"q"}
    console.get_by_role("tab", name="Alerts").click()
    expect(console.get_by_role("tabpanel")).to_contain_text("p is silent")
    press(console, "Show p")
    press(console, "Retire p")
    press(console, "Retire")
    expect(robot).to_contain_text("retired")


def test_every_other_control_reaches_the_fleet(console, api, world, tmp_path):
    press(console, "Pause all")
    expect(console.locator("#side > .note")).to_contain_text("Acknowledged by 2 of 2")
    world.sandbox.settings = world.sandbox.settings._replace(speed=5)
    for layer in ("Mesh links", "Pheromone", "Congestion"):
        press(console, layer)
    tap(console, NODES["q"])
    press(console, "Set pose")
    tap(console, NODES["q"])
    tap(console, NODES["d"])
    console.get_by_role("dialog").get_by_role("button", name="Set pose").click()
    expect(console.locator("#side > .note")).to_contain_text("Set pose q")

    press(console, "Orders", role="tab")
    press(console, "Upload")
    (table := tmp_path / "orders.csv").write_text("id,pickup,dropoff\nx,a,b\n")
    console.get_by_label("File").set_input_files(table)
    console.get_by_role("dialog").get_by_role("button", name="Upload").click()
    console.locator(".item[data-key=x]").click()
    console.get_by_label("Priority").select_option("4")
    expect(console.locator(".item.chosen .history")).to_contain_text("Reprioritised: 4")
    press(console, "Cancel")
    press(console, "Cancel order")
    expect(console.locator(".item.chosen .history")).to_contain_text("Cancelled")

    press(console, "Fire alarm")
    press(console, "Raise alarm")
    expect(console.get_by_role("alert")).to_contain_text("Fire alarm")
    press(console, "Split the radio")
    press(console, "Drop a box")
    tap(console, (10, 6))
    until(lambda: world.simulation.floor.obstacles and world.simulation.radio.partitions)

    before = console.evaluate(ON_SCREEN, [0, 0])
    console.mouse.move(300, 300)
    console.mouse.down()
    console.mouse.move(350, 320)
    console.mouse.up()
    assert console.evaluate(ON_SCREEN, [0, 0]) == pytest.approx([before[0] + 50, before[1] + 20])


def test_a_viewer_signs_in_on_a_tablet_and_gets_no_controls(page, tmp_path):
    token = add_token(tmp_path / "tokens", Holder("anna", "view"))
    with running_fleet(tokens=read_tokens(tmp_path / "tokens")) as (api, _):
        page.set_viewport_size({"width": 768, "height": 1024})
        page.goto(api.address)
        page.get_by_label("Token").fill(token)
        press(page, "Sign in")
        expect(page.locator("#header")).to_contain_text("View only")
        expect(page.get_by_role("button", name=re.compile("New order|Pause|alarm"))).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") == 768
        page.close()


def test_a_trace_is_replayed(page, tmp_path):
    scenario = make_scenario(RING, "p", ["ad"])
    Simulation(scenario, trace=Trace(stream := io.StringIO())).run()
    (trace := tmp_path / "trace.jsonl").write_text(stream.getvalue())
    with serving(Console(Replay(scenario, Recording(trace)))) as api:
        page.goto(api.address)
        page.get_by_label("Speed").select_option("20")
        expect(page.locator("#summary")).to_contain_text("1 delivered")
        page.close()

"""The page's frame rate in Chromium, drawn in software.

A large fleet cannot be simulated in real time beside a browser, so what its console showed is recorded first. The
console hears every robot directly, so all of them move on the page all the time.
"""

import asyncio
import json
import shutil
import time

import psutil
from playwright.async_api import async_playwright

from agv_fleet.console.access import Access
from agv_fleet.console.sandbox import Settings
from agv_fleet.console.server import serve
from agv_fleet.demo import Demo
from agv_sim.scenario import Sensing
from agv_sim.simulation import TICK
from agv_sim.warehouse import generate_warehouse

SETTING_OFF, RECORDED = 6.0, 3.0  # s
COUNT_FRAMES = """async ([seconds, pans]) => {
  const { camera } = await import("/static/map/camera.js");
  const context = document.getElementById("bodies").getContext("2d");
  const end = performance.now() + 1000 * seconds;
  let frames = 0;
  context.clearRect = (...area) => frames++ + CanvasRenderingContext2D.prototype.clearRect.apply(context, area);
  while (performance.now() < end) {
    if (pans) camera.pan(Math.sin(performance.now() / 300), 0);
    await new Promise(requestAnimationFrame);
  }
  return frames;
}"""


def measure(robots, seconds, pictures):
    demo, scenes = Demo(generate_warehouse(robots, orders=0, sensing=Sensing.IDEAL), Settings(1.0)), []
    broadcast = demo.simulation.radio.broadcast

    def to_the_console_too(now, frames, positions):
        broadcast(now, frames, positions)
        for frame in (frame for sent in frames.values() for frame in sent):
            demo.live.peer.receive(now, frame)

    demo.simulation.radio.broadcast = to_the_console_too
    while demo.simulation.now < SETTING_OFF + RECORDED:
        demo.step()
        if demo.simulation.now > SETTING_OFF:
            scenes.append(demo.live.scene())
    started = time.process_time()
    json.dumps(demo.live.scene())
    cost = 1000 * (time.process_time() - started)
    print(f"{len(scenes[-1]['robots'])} robots on the map; {cost:.1f} ms of the console's CPU for each update")
    demo.live.scene = lambda: scenes[round(time.monotonic() / TICK) % len(scenes)]
    asyncio.run(_watch(demo, seconds, pictures))


async def _watch(demo, seconds, pictures):
    async with serve(demo.console, Access()) as address, async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        page = await browser.new_page(viewport={"width": 1440, "height": 900})
        await page.goto(address)
        await page.locator(".item").first.wait_for()
        await page.evaluate(COUNT_FRAMES, [1, False])
        for label, zoom, pans in (
            ("whole site", 0, False),
            ("while panning", 0, True),
            ("close up, with names", 5, False),
        ):
            for _ in range(zoom):
                await page.get_by_label("Zoom in").click()
            before = _browser_cpu()
            frames = await page.evaluate(COUNT_FRAMES, [seconds, pans])
            cpu = 1000 * (_browser_cpu() - before) / frames
            print(f"{label}: {frames / seconds:.0f} frames a second; {cpu:.1f} ms of the browser's CPU each")
            if pictures:
                await page.screenshot(path=pictures / f"{label}.png")
        await browser.close()


def _browser_cpu():
    return sum(sum(process.cpu_times()[:2]) for process in psutil.Process().children(recursive=True))

"""Coverage-guided fuzzing of all that lies behind a valid HMAC: the frame decoder, every handler, and the next steps.

Needs `pip install atheris`. Each kind of crash is saved as the episode that led to it, and the run goes on.
"""

import gc
import os
import time
import traceback
from pathlib import Path
from random import Random
from types import FunctionType

import click
import msgpack

RAW_SHARE = 0.2  # of mutations, that are libFuzzer's own and so mostly try the decoder
MAX_INPUT_BYTES = 20_000  # a whole blob; a frame that is too long is refused at once


class Campaign:
    def __init__(self, folder: Path, seconds: float) -> None:
        self._folder, self._seconds = folder, seconds
        self._crashes: dict[str, int] = {}
        self._inputs = self._episodes = 0
        self._started_at = time.process_time()
        self._begin()

    def try_one(self, data: bytes) -> None:
        from bench.fuzz_world import INPUTS_AN_EPISODE

        self._episode.append(data)
        self._inputs += 1
        try:
            self._world.feed(data)
        except Exception as error:
            self._note(error)
            self._begin()
        if len(self._episode) >= INPUTS_AN_EPISODE:
            self._begin()
        if (spent := time.process_time() - self._started_at) >= self._seconds:
            click.echo(f"{self._inputs} inputs in {spent:.0f} CPU-s; crashes: {self._crashes or 'none'}")
            os._exit(bool(self._crashes))  # libFuzzer never returns

    def _begin(self) -> None:
        from bench.fuzz_world import World

        gc.collect()
        self._episodes += 1
        self._world, self._episode = World(is_large=self._episodes % 2 == 0), []

    def _note(self, error: Exception) -> None:
        frames = traceback.extract_tb(error.__traceback__)
        place = [frame for frame in frames if "agv_" in Path(frame.filename).parent.as_posix()] or frames
        kind = f"{type(error).__name__}-{Path(place[-1].filename).stem}-{place[-1].name.strip('<>')}"
        if kind not in self._crashes:
            (self._folder / f"{kind}.episode").write_bytes(msgpack.packb([self._episodes % 2 == 0, self._episode]))
            click.echo("".join(traceback.format_exception(error, limit=-5)))
        self._crashes[kind] = self._crashes.get(kind, 0) + 1


def _instrument() -> None:
    """The mesh's and the swarm's Python. Kernels are checked for their bounds instead."""
    import atheris
    from numba.core.dispatcher import Dispatcher

    everything = gc.get_objects()
    kernels = {one.py_func for one in everything if issubclass(type(one), Dispatcher)}
    ours = [one for one in everything if type(one) is FunctionType and one not in kernels]
    for function in ours:
        is_ours = any(f"{package}{os.sep}" in function.__code__.co_filename for package in ("agv_comms", "agv_swarm"))
        if is_ours and "<locals>" not in function.__qualname__:
            atheris.instrument_func(function)


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--seconds", default=600.0, show_default=True, help="Of CPU time.")
@click.option("--seed", default=1, show_default=True)
@click.option("--replay", type=click.Path(exists=True, path_type=Path), help="A saved episode, to run again instead.")
def main(folder: Path, seconds: float, seed: int, replay: Path | None) -> None:
    os.environ |= {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(folder / "kernels")}  # before numba is imported
    from bench.fuzz_values import Mutator
    from bench.fuzz_world import World, seeds

    if replay:
        is_large, episode = msgpack.unpackb(replay.read_bytes())
        world = World(is_large)
        for data in episode:
            world.feed(data)
        return

    import atheris

    (corpus := folder / "corpus").mkdir(parents=True, exist_ok=True)
    inputs = seeds()
    for number, data in enumerate(inputs):
        (corpus / f"seed_{number}").write_bytes(data)
    mutator = Mutator(inputs)

    def mutate(data: bytes, most: int, draw: int) -> bytes:
        rng = Random(draw)
        return atheris.Mutate(data, most) if rng.random() < RAW_SHARE else mutator.mutate(data, rng)[:most]

    _instrument()
    gc.freeze()
    options = [f"-seed={seed}", f"-max_len={MAX_INPUT_BYTES}", "-timeout=60", f"-artifact_prefix={folder}/"]
    atheris.Setup(["fuzz", *options, str(corpus)], Campaign(folder, seconds).try_one, custom_mutator=mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    main()

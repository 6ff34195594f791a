import subprocess
import sys

COUNT_COMPILED = """
import gc, sys
from numba.core.dispatcher import Dispatcher
from agv_nav.warmup import compile_kernels

assert "filterpy" not in sys.modules
compile_kernels()

from agv_core.geometry import Pose
from support.driving import course, drive, reach, rig_in

def compiled():
    kernels = [thing for thing in gc.get_objects() if isinstance(thing, Dispatcher)]
    in_navigation = [kernel for kernel in kernels if kernel.py_func.__module__.startswith("agv_nav")]
    return {(kernel.__name__, signature) for kernel in in_navigation for signature in kernel.signatures}

before = compiled()
rig = rig_in(sonar=True)
assert drive(rig, course((2, 5), (4, 5), (4, 4))) and reach(rig, Pose(2, 5, 0))
assert compiled() == before, compiled() - before
"""


def test_driving_compiles_nothing_that_the_warm_up_did_not(pytestconfig):
    subprocess.run([sys.executable, "-c", COUNT_COMPILED], cwd=pytestconfig.rootpath / "test", check=True)

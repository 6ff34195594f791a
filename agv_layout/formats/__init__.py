"""Other tools' layouts: Nav2 route graphs, Open-RMF, VDMA LIF and openTCS."""

from pathlib import Path

from agv_core.errors import InputError
from agv_core.files.document import Tally, read_document
from agv_core.files.sites import MAX_NODES
from agv_layout.formats.draft import Choices, Draft
from agv_layout.formats.geojson import read_geojson
from agv_layout.formats.lif import read_lif
from agv_layout.formats.opentcs import read_opentcs
from agv_layout.formats.rmf import read_rmf

__all__ = ["Choices", "Draft", "read_layout"]

READERS = {"features": read_geojson, "layouts": read_lif, "levels": read_rmf}  # by a key at the top of the file
TALLIES = [Tally("nodes", MAX_NODES, node) for node in ('"Point"', '"nodeId"', r"- \[-?\d+\.\d+, -?\d")]


def read_layout(file: Path, choices: Choices) -> Draft:
    draft = Draft(file)
    if file.suffix.lower() == ".xml":
        read_opentcs(file, draft)
    else:
        document = read_document(file, TALLIES).members()
        if not (known := document.keys() & READERS.keys()):
            raise InputError("not a Nav2 route graph, an Open-RMF file, LIF, or an openTCS model (.xml)", file)
        READERS[min(known)](document, draft, choices)
    if not draft.lanes():
        raise InputError("has no lanes to import", file)
    return draft

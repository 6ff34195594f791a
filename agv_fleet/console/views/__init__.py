"""One peer's knowledge, as the JSON that the OpenAPI document describes."""

from typing import Any

Json = dict[str, Any]

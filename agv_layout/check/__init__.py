"""Whether a site works for a vehicle and a fleet size, and if not, where and why."""

from agv_layout.check.cuts import Cut
from agv_layout.check.findings import Finding, Severity
from agv_layout.check.verdict import Verdict, check_site

__all__ = ["Cut", "Finding", "Severity", "Verdict", "check_site"]

"""Pictures and pages that show results."""

from recog.report.edges import draw_edges
from recog.report.overlays import overlay, save_overlay
from recog.report.page import save_report

__all__ = ["draw_edges", "overlay", "save_overlay", "save_report"]

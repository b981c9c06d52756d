"""Results for a terminal. Column widths are known beforehand, so that rows can be printed as they come."""

import attrs

from recog.cli.console import printable
from recog.results import Detection, Result

_REJECTED_SHOWN = 5


@attrs.frozen
class ResultTable:
    """`scene_width` and `model_width` are the lengths of the longest names."""

    scene_width: int
    model_width: int

    def header(self) -> str:
        return self._line("scene", f"{self._model('model')}  score  elevation  azimuth    roll  box centre")

    def rows(self, result: Result) -> str:
        cells = []
        for detection in result.detections:
            cells.append(self._detection(detection) + "  (ambiguous)" * bool(detection.alternatives))
            cells += [f"{self._detection(other)}  (alternative)" for other in detection.alternatives]
        if result.error:
            cells.append(f"error: {result.error.removeprefix(f'{result.scene}: ')}")
        cells = cells or [f"nothing known here: {result.reason}" if result.reason else "nothing known here"]
        if result.exif_camera:
            cells.append(f"camera from EXIF: a focal length of {result.exif_camera.fx:.0f} pixels")
        cells += [
            f"{self._detection(t.detection)}  (turned down: {t.reason})" for t in result.rejected[:_REJECTED_SHOWN]
        ]
        cells += [f"tried {step}" for step in result.steps]
        return "".join(self._line("" if row else result.scene, cell) for row, cell in enumerate(cells))

    def _detection(self, detection: Detection) -> str:
        angles = "{:z9.1f}  {:z7.1f}  {:z6.1f}".format(*detection.pose.angles) if detection.pose else ""
        box = detection.box
        centre = f"{box[0] + box[2] / 2:z.0f}, {box[1] + box[3] / 2:z.0f}" if box else ""
        return f"{self._model(detection.model)}  {detection.score:5.2f}  {angles:26}  {centre:10}"

    def _model(self, name: str) -> str:
        return name.ljust(max(self.model_width, len("model")))

    def _line(self, scene: str, rest: str) -> str:
        return printable(f"{scene.ljust(max(self.scene_width, len('scene')))}  {rest}".rstrip()) + "\n"

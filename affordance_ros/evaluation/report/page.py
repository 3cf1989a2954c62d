"""The report as one HTML page, with no scripts and nothing to fetch."""

from base64 import b64encode
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape
from io import BytesIO

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from PIL import Image

from affordance_ros.evaluation.report.runs import ObjectRecord, Run
from affordance_ros.evaluation.report.scores import DISTANCES, FAR_MM, MIN_IOU, FrameScore, Score

PICTURE_PX = 800
REFERENCE_COLOR, RESULT_COLOR = "#ffd400", "#00b7ff"
HEAD = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>Affordance report</title><link rel="icon" href="data:,">
<style>
body { font: 15px/1.45 system-ui, sans-serif; max-width: 68rem; margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse; margin: 1rem 0 }
th, td { text-align: left; padding: .25rem 1.2rem .25rem 0; border-bottom: 1px solid #ddd }
section { margin: 1.5rem 0; overflow-wrap: anywhere }
section svg { width: 32rem; max-width: 100%; background: #333; margin: 0 .5rem .5rem 0 }
img { max-width: 100% }
</style>"""


@dataclass(frozen=True)
class WorstFrame:
    score: FrameScore
    picture: Image.Image | None
    reference_picture: Image.Image | None


def page(
    runs: dict[str, Run],
    scores: dict[str, Score],
    rows: list[list[str]],
    worst: dict[str, list[WorstFrame]],
) -> str:
    """Runs are keyed by their letters. `rows` is the table of figures."""
    parts = [
        HEAD,
        "<h1>Affordance report</h1>",
        _table([["", *runs], ["Path", *(run.path for run in runs.values())]]),
        _settings(runs),
        "<h2>Figures</h2>",
        *map(_method, list(scores.values())[:1]),
        "<p>Id switches and grasp jumps come from each run alone. They are measured in the fixed "
        "frame where the run has poses; otherwise the camera's own motion counts too.</p>",
        _table(rows),
        "<h2>Plots</h2>",
        _plots(runs, scores),
    ]
    for letter, score in scores.items():
        parts += [_confusion(letter, score), f"<h2>Worst frames of {letter}</h2>"]
        parts.append(
            "<p>Dashed yellow boxes are the reference's, blue ones the run's. Of two pictures, "
            "the first is the reference's. "
            f"A distance over {FAR_MM:.0f} mm counts as a difference.</p>"
            if worst[letter]
            else "<p>No frame differs from the reference.</p>"
        )
        parts += map(_frame, worst[letter])
    return "\n".join([*parts, "</html>\n"])


def _method(score: Score) -> str:
    role = str(score.reference.path) if score.against_labels else "A"
    return (
        f"<p>{escape(role)} is the reference. Objects are matched one to one where their boxes "
        f"overlap by an IoU of {MIN_IOU} or more. Affordance, name, state and distances are scored "
        "on matched objects.</p>"
    )


def _table(rows: Sequence[Iterable[object]]) -> str:
    def line(cells: Iterable[object], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in cells) + "</tr>"

    return f"<table>{line(rows[0], 'th')}{''.join(line(row, 'td') for row in rows[1:])}</table>"


def _settings(runs: dict[str, Run]) -> str:
    saved = [run.settings for run in runs.values()]
    if len(saved) < 2 or not all(saved):
        return ""
    rows = [[key, *(one.get(key) for one in saved)] for key in {**saved[0], **saved[1]}]
    changed = [row for row in rows if row[1] != row[2]]
    body = _table([["Setting", *runs], *changed]) if changed else "<p>None.</p>"
    return f"<h2>Settings that differ</h2>{body}"


def _plots(runs: dict[str, Run], scores: dict[str, Score]) -> str:
    figure = Figure((11, 3.2), layout="constrained")
    differences, distances, times = figure.subplots(1, 3)
    for index, (letter, run) in enumerate(runs.items()):
        style = {"label": letter, "color": f"C{index}", "marker": ".", "alpha": 0.8}
        times.plot([frame.timing_ms.get("total") or None for frame in run.frames], **style)
        if score := scores.get(letter):
            differences.plot([len(frame.differences) for frame in score.frames], **style)
            for (key, title), dashes in zip(DISTANCES.items(), ("-", "--"), strict=True):
                if mm := sorted(score.distances_mm[key]):
                    label = f"{letter}: {title.lower()}"
                    shares = np.linspace(0, 100, len(mm) + 1)
                    distances.step([0, *mm], shares, f"C{index}{dashes}", where="post", label=label)
    differences.set(title="Differences from the reference", xlabel="shared frame", ylim=(0, None))
    distances.set(title="Within a distance of the reference", xlabel="mm", ylabel="%")
    distances.set_xlim(-1, max(FAR_MM, distances.get_xlim()[1]))
    times.set(title="Time for a frame", xlabel="frame", ylabel="ms", ylim=(0, None))
    for axis in (differences.xaxis, differences.yaxis, times.xaxis):
        axis.set_major_locator(MaxNLocator("auto", integer=True))
    if distances.lines:
        distances.legend(loc="lower right")
    times.legend()
    if not scores:
        differences.remove()
        distances.remove()
        times.set_subplotspec(times.get_gridspec()[:])
    file = BytesIO()
    figure.savefig(file, format="png", dpi=130)
    return f'<img alt="Differences, distances and times" src="{_embedded(file, "png")}">'


def _confusion(letter: str, score: Score) -> str:
    counts = score.words["affordance"]
    if not counts:
        return ""
    expected, found = (sorted(set(side)) for side in zip(*counts, strict=True))
    rows = [[row, *(counts[row, column] or "" for column in found)] for row in expected]
    return f"<h2>Affordances of {letter}</h2>" + _table(
        [[f"Reference ↓ {letter} →", *found], *rows]
    )


def _frame(worst: WorstFrame) -> str:
    frame = worst.score
    expected, found = frame.reference.objects or [], frame.result.objects or []
    boxes = _boxes(found, f'stroke="{RESULT_COLOR}"')
    boxes += _boxes(expected, f'stroke="{REFERENCE_COLOR}" stroke-dasharray="6 4"')
    pictures = [_picture(one, boxes) for one in (worst.reference_picture, worst.picture) if one]
    if not pictures:
        corners = [(640, 480), *(item.box[2:] for item in expected + found)]
        width, height = map(max, zip(*corners, strict=True))
        pictures = [f'<svg viewBox="0 0 {width} {height}">{boxes}</svg>']
    items = "".join(f"<li>{escape(text)}</li>" for text in frame.differences)
    title = escape(frame.result.frame)
    return f"<section><h3>{title}</h3>{''.join(pictures)}<ul>{items}</ul></section>"


def _picture(picture: Image.Image, boxes: str) -> str:
    (width, height), small, file = picture.size, picture.convert("RGB"), BytesIO()
    small.thumbnail((PICTURE_PX, PICTURE_PX))
    small.save(file, "JPEG", quality=85)
    image = f'<image width="{width}" height="{height}" href="{_embedded(file, "jpeg")}"/>'
    return f'<svg viewBox="0 0 {width} {height}">{image}{boxes}</svg>'


def _boxes(objects: list[ObjectRecord], style: str) -> str:
    return "".join(
        f'<path d="M{x1:.0f} {y1:.0f}H{x2:.0f}V{y2:.0f}H{x1:.0f}Z" fill="none" stroke-width="2" '
        f'vector-effect="non-scaling-stroke" {style}/>'
        for x1, y1, x2, y2 in (item.box for item in objects)
    )


def _embedded(file: BytesIO, kind: str) -> str:
    return f"data:image/{kind};base64,{b64encode(file.getvalue()).decode()}"

"""The report as one HTML page, with no scripts and nothing to fetch."""

from base64 import b64encode
from collections.abc import Iterable, Sequence
from html import escape
from io import BytesIO

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from PIL import Image

from affordance_ros.evaluation.report_runs import ObjectRecord, Run
from affordance_ros.evaluation.report_scores import FAR_MM, MIN_IOU, FrameScore, Score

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


def page(
    runs: dict[str, Run],
    scores: dict[str, Score],
    rows: list[list[str]],
    worst: dict[str, list[tuple[FrameScore, Image.Image | None]]],
) -> str:
    """Runs are keyed by their letters. `rows` is the table of figures."""
    reference = next(iter(scores.values())).reference
    parts = [
        HEAD,
        "<h1>Affordance report</h1>",
        _table(
            [
                ["", "Path"],
                *([k, run.path] for k, run in runs.items()),
                ["Reference", reference.path],
            ]
        ),
        f"<p>Objects are matched one to one where their boxes overlap by an IoU of {MIN_IOU} or "
        "more. Affordance, name, state and distances are scored on matched objects.</p>",
        _table(rows),
        _settings(runs),
        "<h2>Plots</h2>",
        _plots(runs, scores),
    ]
    for letter, score in scores.items():
        parts += [_confusion(letter, score), f"<h2>Worst frames of {letter}</h2>"]
        parts.append(
            "<p>Dashed yellow boxes are the reference's, blue ones the run's. "
            f"A distance over {FAR_MM:.0f} mm counts as a difference.</p>"
            if worst[letter]
            else "<p>No frame differs from the reference.</p>"
        )
        parts += [_frame(frame, picture) for frame, picture in worst[letter]]
    return "\n".join([*parts, "</html>\n"])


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
            millimetres = sorted(score.distances_mm["position"])
            shares = [100 * (rank + 1) / len(millimetres) for rank in range(len(millimetres))]
            distances.plot(millimetres, shares, drawstyle="steps-post", **style)
    differences.set(title="Differences from the reference", xlabel="shared frame", ylim=(0, None))
    distances.set(title="Positions within a distance", xlabel="mm", ylabel="%", xlim=(0, None))
    times.set(title="Time for a frame", xlabel="frame", ylabel="ms", ylim=(0, None))
    for axis in (differences.xaxis, differences.yaxis, times.xaxis):
        axis.set_major_locator(MaxNLocator("auto", integer=True))
    if not any(score.distances_mm["position"] for score in scores.values()):
        distances.set(title="No positions to compare", xticks=[], yticks=[])
    times.legend()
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


def _frame(frame: FrameScore, picture: Image.Image | None) -> str:
    expected, found = frame.reference.objects or [], frame.result.objects or []
    corners = [item.box[2:] for item in expected + found]
    width, height = (
        picture.size if picture else map(max, zip((640, 480), (0, 0), *corners, strict=True))
    )
    drawing = ""
    if picture:
        small, file = picture.convert("RGB"), BytesIO()
        small.thumbnail((PICTURE_PX, PICTURE_PX))
        small.save(file, "JPEG", quality=85)
        drawing = f'<image width="{width}" height="{height}" href="{_embedded(file, "jpeg")}"/>'
    drawing += _boxes(found, f'stroke="{RESULT_COLOR}"')
    drawing += _boxes(expected, f'stroke="{REFERENCE_COLOR}" stroke-dasharray="6 4"')
    items = "".join(f"<li>{escape(text)}</li>" for text in frame.differences)
    return (
        f"<section><h3>{escape(frame.result.frame)}</h3>"
        f'<svg viewBox="0 0 {width} {height}">{drawing}</svg><ul>{items}</ul></section>'
    )


def _boxes(objects: list[ObjectRecord], style: str) -> str:
    return "".join(
        f'<path d="M{x1:.0f} {y1:.0f}H{x2:.0f}V{y2:.0f}H{x1:.0f}Z" fill="none" stroke-width="2" '
        f'vector-effect="non-scaling-stroke" {style}/>'
        for x1, y1, x2, y2 in (item.box for item in objects)
    )


def _embedded(file: BytesIO, kind: str) -> str:
    return f"data:image/{kind};base64,{b64encode(file.getvalue()).decode()}"

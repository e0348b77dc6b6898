"""Reliability plots: the probability that was stated against the share that was right, on held-out reviews."""

import math
from collections.abc import Iterator, Sequence
from html import escape

from backtrail.memory import assessments
from backtrail.memory.account import method_word, printable
from backtrail.model.v1.calibration_pb2 import Assessment, CalibrationResult, Curve, ReliabilityBin
from backtrail.reports import page as report_page
from backtrail.reports import plot_style

# Pixels: a chart's square, and the room around it.
_SIDE, _LEFT, _TOP, _WIDTH, _HEIGHT, _HEADING = 300, 52, 30, 380, 400, 36
_STYLE = """\
.plot .bin { fill: currentColor; } .plot .raw { fill: none; stroke: currentColor; }
.plot .spread { stroke: currentColor; stroke-opacity: 0.45; stroke-width: 2; }
.plot .trust { fill: #2fb59b; fill-opacity: 0.16; } .plot .title { font-size: 14px; font-weight: 700; }
"""
_HOW_TO_READ = (
    "Each dot is a bin of reviews, and its bar a 95% interval for the share that was right. Every review was "
    "predicted by a curve fitted without it. Dots on the diagonal mean that a probability can be taken at its word."
)


def page(results: Sequence[CalibrationResult]) -> str:
    lines = [
        *report_page.head("calibration", _STYLE),
        '<header><p class="brand">Backtrail calibration</p><h1>What the scores are worth</h1>',
        f'<p class="note">{_HOW_TO_READ}</p></header>',
    ]
    for result in results:
        name = f"<code>{result.calibration.id}</code>" if result.calibration.curves else "no calibration yet"
        lines.append(f'<section><div class="heading"><h2>{_text(assessments.heading(result))}</h2><p>{name}</p></div>')
        lines += [] if result.assessments else [f"<p>{assessments.NO_LABELS}</p>"]
        for assessment in result.assessments:
            lines.append(f"<h3>First leads by the {method_word(assessment.method)} method</h3>")
            lines += (f"<p>{sentence}</p>" for sentence in assessments.sentences(result, assessment))
            charts = (
                f'<svg class="plot" viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img">{chart}</svg>'
                for chart in _charts(result, assessment)
            )
            lines.append(f'<div class="charts">{"".join(charts)}</div>')
        lines.append("</section>")
    return "\n".join([*lines, "</main>\n</body>\n</html>\n"])


def image(results: Sequence[CalibrationResult]) -> str:
    rows, y = [], 0
    for result in results:
        for assessment in result.assessments:
            charts = _charts(result, assessment)
            title = f"{assessments.heading(result)}: {method_word(assessment.method)}, {assessment.reviews:,} reviewed"
            title += "" if charts else ", which is too few for a curve"
            rows.append(f'<text class="title" x="{_LEFT}" y="{y + 26}">{_text(title)}</text>')
            y += _HEADING
            rows += (f'<g transform="translate({n * _WIDTH} {y})">{chart}</g>' for n, chart in enumerate(charts))
            y += _HEIGHT if charts else 0
    width, height = 2 * _WIDTH, y + 12
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" '
        f'role="img"><title>{_HOW_TO_READ}</title><style>\n{plot_style.style()}{_STYLE}</style>'
        f'<rect class="paper" width="100%" height="100%" rx="8"/><g class="plot">{"".join(rows)}</g></svg>\n'
    )


def _charts(result: CalibrationResult, assessment: Assessment) -> list[str]:
    if assessment.more_for_curve:
        return []
    return ["".join(_reliability(assessment)), "".join(_curve(assessments.curve_of(result, assessment), assessment))]


def _reliability(assessment: Assessment) -> Iterator[str]:
    yield from _frame("Held-out reviews", "stated probability", "share that was right")
    yield f'<line class="window" x1="{_x(0)}" y1="{_y(0)}" x2="{_x(1)}" y2="{_y(1)}"/><g class="decision">'
    for each in assessment.bins:
        low, high = _interval(each)
        yield f'<line class="spread" x1="{_x(each.stated)}" x2="{_x(each.stated)}" y1="{_y(low)}" y2="{_y(high)}"/>'
        yield _dot("bin", each, assessment.reviews)
    yield f"</g>{_legend('a larger dot holds more reviews; the diagonal is perfect')}"


def _curve(curve: Curve, assessment: Assessment) -> Iterator[str]:
    yield from _frame("From score to probability", "score", "probability")
    legend = "line: the fitted curve; rings: the reviews"
    if assessment.trusted:
        start, legend = _x(curve.trusted_from), f"{legend}; green: trusted"
        yield f'<rect class="trust" x="{start}" y="{_TOP}" width="{max(_x(1) - start, 2):.1f}" height="{_SIDE}"/>'
    yield from (_dot("raw", each, assessment.reviews) for each in assessment.score_bins)
    inner = zip(curve.scores, curve.probabilities, strict=True)
    points = [(0.0, curve.probabilities[0]), *inner, (1.0, curve.probabilities[-1])]
    yield f'<path class="decision" d="M{"L".join(f"{_x(x)} {_y(y)}" for x, y in points)}"/>{_legend(legend)}'


def _frame(title: str, across: str, up: str) -> Iterator[str]:
    yield f'<title>{title}</title><text class="name topic" x="{_LEFT}" y="{_TOP - 12}">{title}</text>'
    yield f'<rect class="lane" x="{_LEFT}" y="{_TOP}" width="{_SIDE}" height="{_SIDE}" rx="3"/>'
    for tick in (0, 0.2, 0.4, 0.6, 0.8, 1):
        x, y = _x(tick), _y(tick)
        yield f'<line class="grid" x1="{x}" x2="{x}" y1="{_y(0)}" y2="{_y(1)}"/>'
        yield f'<line class="grid" x1="{_x(0)}" x2="{_x(1)}" y1="{y}" y2="{y}"/>'
        yield f'<text class="muted" x="{x}" y="{_y(0) + 16}" text-anchor="middle">{tick}</text>'
        yield f'<text class="muted" x="{_LEFT - 8}" y="{y + 4}" text-anchor="end">{tick}</text>'
    yield f'<text x="{_x(0.5)}" y="{_y(0) + 34}" text-anchor="middle">{across}</text>'
    yield f'<text transform="translate(14 {_y(0.5)}) rotate(-90)" text-anchor="middle">{up}</text>'


def _dot(look: str, each: ReliabilityBin, total: int) -> str:
    return (
        f'<circle class="{look}" cx="{_x(each.stated)}" cy="{_y(each.observed)}" '
        f'r="{2.5 + 7 * math.sqrt(each.reviews / total):.1f}">'
        f"<title>{each.stated:.2f}: {each.observed:.0%} right of {each.reviews:,}</title></circle>"
    )


def _legend(text: str) -> str:
    return f'<text class="muted" x="{_x(0.5)}" y="{_y(0) + 54}" text-anchor="middle">{text}</text>'


def _interval(each: ReliabilityBin) -> tuple[float, float]:
    """Wilson's, which stays sensible for a few reviews that are all right."""
    pull = 1.96**2 / each.reviews
    middle, reach = each.observed + pull / 2, math.sqrt(pull * each.observed * (1 - each.observed) + pull**2 / 4)
    return (middle - reach) / (1 + pull), (middle + reach) / (1 + pull)


def _x(share: float) -> float:
    return round(_LEFT + share * _SIDE, 1)


def _y(share: float) -> float:
    return round(_TOP + (1 - share) * _SIDE, 1)


def _text(text: str) -> str:
    return escape(printable(text))

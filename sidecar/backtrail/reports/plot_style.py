"""How plots look, in a light and a dark theme."""

_SHAPES = """\
.plot { font: 11px system-ui, -apple-system, "Segoe UI", Roboto, sans-serif; }
.plot .name { font-size: 12px; }
.plot .topic, .plot .mark, .plot .badge text { font-weight: 700; }
.plot path { fill: none; stroke: currentColor; stroke-width: 1.6; stroke-linejoin: round; }
.plot path { vector-effect: non-scaling-stroke; }
.plot .held { stroke-dasharray: 2 3; }
.plot .dot, .plot .role { fill: currentColor; }
.plot .lead { fill: #f2b13c; fill-opacity: 0.1; stroke: #e09a1a; stroke-opacity: 0.5; }
.plot .first { fill-opacity: 0.28; }
.plot .edge { stroke: #e09a1a; }
.plot .badge circle { fill: #f2b13c; }
.plot .badge text { fill: #241a00; }
.plot .expected { stroke-width: 1.2; stroke-dasharray: 5 3; }
.plot .link { font-size: 10px; font-weight: 700; }
.plot .band { fill-opacity: 0.3; }
.plot .band0 { fill: #4c8df0; } .plot .band1 { fill: #a374e8; } .plot .band2 { fill: #2fb59b; }
.plot .band3 { fill: #e873a8; } .plot .band4 { fill: #8b96a8; }
"""
# Written out for each theme, because not every SVG viewer knows CSS variables.
_COLOURS = """\
.paper {{ fill: {paper}; }}
.plot {{ fill: {ink}; color: {muted}; }}
.plot .muted {{ fill: {muted}; }}
.plot .lane {{ fill: {lane}; }}
.plot .grid {{ stroke: {grid}; }}
.plot .halo {{ stroke: {lane}; stroke-width: 3; paint-order: stroke; }}
.plot .window {{ stroke: {muted}; stroke-dasharray: 4 3; }}
.plot .expected {{ stroke: {ink}; }} .plot .normal {{ fill: {muted}; fill-opacity: 0.22; stroke: none; }}
.plot .link {{ fill: {muted}; }} .plot .origin, .plot .echo {{ fill: {fault}; }} .plot .reaction {{ fill: {decision}; }}
.plot .decision {{ color: {decision}; }} .plot .signal {{ color: {signal}; }} .plot .outcome {{ color: {outcome}; }}
.plot .mark {{ fill: {outcome}; }} .plot .moment {{ stroke: {outcome}; stroke-dasharray: 4 2; }}
"""
_THEMES = {
    "paper": ("#ffffff", "#171c26"),
    "ink": ("#1b2230", "#e4e8ef"),
    "muted": ("#5b6576", "#9aa5b6"),
    "lane": ("#f3f5f8", "#1e2531"),
    "grid": ("#dfe3ea", "#303948"),
    "decision": ("#1d5fc4", "#7db1ff"),
    "signal": ("#0b7a6b", "#55cdb8"),
    "fault": ("#a86a00", "#f3c56b"),
    "outcome": ("#c62f2f", "#ff8a80"),
}


def style() -> str:
    """The CSS that plots need, once a page."""
    light, dark = (_COLOURS.format_map({name: pair[side] for name, pair in _THEMES.items()}) for side in (0, 1))
    return f"{_SHAPES}{light}@media screen and (prefers-color-scheme: dark) {{\n{dark}}}\n"

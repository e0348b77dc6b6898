"""The colours. Red is kept for the outcome, and amber for the lead that matters most."""

from backtrail.model.v1 import incident_pb2 as contract

Color = tuple[int, int, int]

OUTCOME: Color = (244, 84, 78)
FIRST_LEAD: Color = (250, 184, 60)
OTHER_ORIGIN: Color = (196, 160, 112)
OTHER_LEAD: Color = (176, 140, 240)
WEAK_LEAD: Color = (86, 80, 118)
ACTUAL: Color = (96, 170, 255)
EXPECTED: Color = (228, 232, 239)
TOLERANCE: Color = (112, 120, 134)
QUIET: Color = (58, 66, 80)
ROBOT: Color = (240, 244, 250)
TRAIL: Color = (96, 170, 255)
FAR_TRAIL: Color = (52, 84, 128)
PLAN: Color = (88, 214, 141)
SCAN: Color = (90, 226, 230)
BACKGROUND: Color = (15, 18, 24)

PARTS: dict[int, Color] = {
    contract.PART_ORIGIN: FIRST_LEAD,
    contract.PART_ECHO: OTHER_LEAD,
    contract.PART_REACTION: (72, 200, 176),
    contract.PART_DECOY: (140, 148, 160),
}
_SERIES: tuple[Color, ...] = (
    ACTUAL,
    PLAN,
    (240, 140, 200),
    SCAN,
    (200, 214, 110),
    (150, 150, 255),
    (214, 170, 140),
    (190, 198, 210),
)
_STATES: tuple[Color, ...] = ((52, 96, 156), (44, 122, 104), (98, 104, 122), (46, 118, 146), (104, 116, 62))


def series(index: int) -> Color:
    return _SERIES[index % len(_SERIES)]


def state(index: int) -> Color:
    return _STATES[index % len(_STATES)]

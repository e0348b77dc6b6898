"""Prints each failure's leads, and cuts its clip into the current folder.

python from_python.py RECORDING robot.toml
"""

import sys

import backtrail


def main(recording: str, config: str) -> int:
    try:
        result = backtrail.attribute(recording, config=config)
        for incident in result.incidents:
            is_trusted = incident.status == backtrail.Status.STATUS_TRUSTED
            print(f"{incident.outcome.kind}: {'trusted' if is_trusted else incident.refusal.reason}")
            for lead in incident.bindings[:3]:
                print(f"  {lead.topic}, {(incident.outcome.time_ns - lead.time_ns) / 1e9:.2f} s before")
            print(f"  clip: {backtrail.clip(incident.id, f'{incident.id}.mcap').clip.path}")
    except backtrail.BacktrailError as error:
        print(error, file=sys.stderr)
        return 2
    # A damaged recording still gives the incidents of its readable part.
    return 0 if result.complete else 3


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    sys.exit(main(*sys.argv[1:]))

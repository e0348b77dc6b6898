import json
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import backtrail
from backtrail import ConfigError, Method, Status, UsageError
from backtrail.cli import main
from backtrail.store import Store
from backtrail.workbench.inputs.calibrations import in_force
from reviewed import chance, fleet, led
from served import WORKSPACE, put
from store.stored import dump, sql


def reviewed(count, embodiment="amr", seed=1):
    incidents, rows = fleet(count, seed, embodiment)
    put(*incidents)
    Path("reviews.jsonl").write_text("\n".join(map(json.dumps, rows)))
    backtrail.import_reviews("reviews.jsonl")
    return incidents


def stored(embodiment="amr"):
    with Store.open(WORKSPACE, create=False) as store:
        return in_force(store, "acme", embodiment, None)


def test_stored_incidents_are_restated_and_a_persons_verdicts_stay():
    reviewed(600)
    fresh = [led(1000, 0.55), led(1001, 0.2), led(1000, 0.55, embodiment="arm")]
    put(*fresh)
    (result,) = backtrail.calibrate()
    good, poor, other_type = (backtrail.show(each.id) for each in fresh)
    assert (result.restated, good.calibration_id, other_type) == (602, stored().id, fresh[2])
    assert (good.status, poor.status) == (Status.STATUS_TRUSTED, Status.STATUS_NEEDS_REVIEW)
    for lead in (good.bindings[0], poor.bindings[0]):
        assert (lead.confidence, lead.calibration_reviews) == (pytest.approx(chance(lead.score), abs=0.1), 600)
    assert len(backtrail.list_incidents(status="confirmed")) == 600
    (curve,) = result.calibration.curves
    unseen = np.linspace(0, 1, 1000) ** 0.7
    assert np.mean([1 - chance(score) for score in unseen[unseen >= curve.trusted_from]]) <= 0.05
    before = dump(WORKSPACE)
    assert backtrail.calibrate()[0].restated == 0
    assert dump(WORKSPACE) == before


def test_each_robot_type_and_method_stands_alone(capsys):
    reviewed(100)
    reviewed(12, embodiment="")
    put(near := led(500, method=Method.METHOD_TEMPORAL, refusal=backtrail.RefusalKind.REFUSAL_KIND_NEARNESS_ONLY))
    backtrail.review(near.id, confirm=1)
    assert main(["calibrate"]) == 0
    out, err = (" ".join(text.split()) for text in capsys.readouterr())
    assert "Robots with no embodiment, of tenant acme: no calibration yet" in out
    assert "Probabilities need 18 more reviews" in out
    assert "Probabilities need 29 more reviews" in out
    assert ".backtrail/calibration.html" in err
    assert "Held-out reviews" in (WORKSPACE / "calibration.html").read_text()
    assert (stored(""), [curve.method for curve in stored().curves]) == (None, [Method.METHOD_EVIDENCE])
    assert backtrail.show(near.id).bindings[0].calibration_reviews == 0


def test_versions_are_kept_and_the_one_saved_last_is_in_force():
    reviewed(300)
    first, second, third = (backtrail.calibrate(max_error=bound)[0].calibration for bound in (0.05, 0.2, 0.05))
    assert first.id != second.id
    assert stored() == third == first
    assert sql(WORKSPACE, "SELECT count(*) FROM calibrations") == [(2,)]


def test_when_reviews_become_too_few_probabilities_go_back_to_scores():
    first, second, *_ = reviewed(30)
    backtrail.calibrate()
    assert backtrail.show(second.id).bindings[0].calibration_reviews == 30
    backtrail.review(first.id, exclude=True)
    backtrail.calibrate()
    assert stored() is None
    assert backtrail.show(second.id).bindings == second.bindings


def test_a_file_pins_a_calibration_and_a_damaged_one_is_refused(capsys):
    reviewed(60, embodiment="<amr>")
    assert main(["calibrate", "--out", "c.json", "--plot", "c.svg", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["assessments"][0]["reviews"] == 60
    assert "Robot type <amr>" in "".join(ElementTree.parse("c.svg").getroot().itertext())
    assert in_force(None, "other", "<amr>", "c.json") == stored("<amr>")
    assert in_force(None, "acme", "<amr>", "none") is in_force(None, "acme", "<amr>", None) is None
    good = json.loads(Path("c.json").read_text())
    curve = good["curves"][0]
    Path("c.json").write_text(json.dumps(good | {"curves": [curve | {"trusted_from": 0.1}]}, indent=2))
    assert in_force(None, "", "<amr>", "c.json").id != good["id"]
    for content, complaint in [
        ("", "is empty"),
        ("[1]", "no calibration"),
        ("[" * 100_000, "no calibration"),
        (json.dumps(good)[:-9], "no calibration"),
        (json.dumps(good | {"embodiment": "arm"}), "only for 'arm'"),
        (json.dumps(good) * 2, "Keep one"),
        (json.dumps(good | {"curves": [curve | {"scores": curve["scores"][::-1]}]}), "damaged"),
        (json.dumps(good | {"curves": [curve | {"trusted_from": "NaN"}]}), "damaged"),
    ]:
        Path("c.json").write_text(content)
        with pytest.raises(ConfigError, match=rf"c\.json.*{complaint}"):
            in_force(None, "", "<amr>", "c.json")


@pytest.mark.sqlite_file
def test_wrong_usage_is_refused_before_anything_changes():
    put(led(0))
    with pytest.raises(UsageError, match="nothing to calibrate from"):
        backtrail.calibrate()
    reviewed(40)
    for flags, complaint in [
        ({"max_error": 5}, "Give a share"),
        ({"max_error": float("nan")}, "Give a share"),
        ({"embodiment": "arm"}, "Give one of 'amr'"),
        ({"plot": "c.png"}, "html or .svg"),
        ({"out": "nowhere/c.json"}, "no folder"),
        ({"out": WORKSPACE / "backtrail.db"}, "is an input"),
    ]:
        with pytest.raises(UsageError, match=complaint):
            backtrail.calibrate(**flags)
    assert stored() is None

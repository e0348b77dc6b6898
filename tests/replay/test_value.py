"""q_proxy_return is shown only for its own policy, and only while its verdict stands."""

import io
import json
from unittest import mock
from urllib.request import urlopen

import numpy as np
import pytest

import backtrail
from backtrail import Change, PolicyMismatchError, ReplayError
from backtrail.cli import main
from backtrail.replay.valuing import networks, verdicts
from backtrail.replay.valuing.networks import Networks, fitted
from backtrail.replay.valuing.rollouts import Rollouts
from gated_cart import run, set_up
from manual_robot import edit, in_this_process
from served import serving


@pytest.fixture(autouse=True)
def short_training(monkeypatch):
    monkeypatch.setattr(networks, "_STEPS", 400)


def made_up(rng, decisions):
    """The best action is the one nearest to the first observation."""
    seen = np.repeat(rng.normal(size=(decisions, 1, 2)), 5, axis=1)
    action = seen[..., :1] + rng.normal(size=(decisions, 5, 1))
    return Rollouts(np.concatenate([seen, action], axis=2), 2 * seen[..., 1] - abs(action - seen[..., :1])[..., 0])


def fall():
    return run(set_up(), 9, Change(target="/force", add=20, after_s=5))[0]


def distilled(policy="", rollouts=1200):
    with in_this_process():
        return backtrail.distill(policy, rollouts=rollouts)


def test_it_learns_a_known_ranking_and_a_shuffled_one_fails():
    rng = np.random.default_rng(0)
    (inputs, returns), held_out = made_up(rng, 300), made_up(rng, 200)
    found = verdicts.verdict(fitted(inputs, returns, 1), held_out)
    assert found.passed and found.picked_best > 150 and found.explained > 0.9
    for shuffled in (rng.permutation(returns), rng.permutation(returns.ravel()).reshape(returns.shape)):
        assert not verdicts.verdict(fitted(inputs, shuffled, 1), held_out).passed


def test_tied_actions_prove_nothing():
    inputs, returns = made_up(np.random.default_rng(0), 100)
    tied = Rollouts(inputs, np.repeat(returns[:, :1], 5, axis=1))
    found = verdicts.verdict(fitted(*tied, 1), tied)
    assert (found.decisions, found.passed) == (0, False)


def test_weights_of_another_version_or_with_a_pickle_are_refused():
    for arrays, said in (({"version": 2}, "version 2"), ({"version": np.array([{}])}, "damaged")):
        np.savez(out := io.BytesIO(), **arrays)
        with pytest.raises(ReplayError, match=said):
            Networks.from_bytes(out.getvalue())


def test_it_is_shown_at_every_door_until_a_shuffled_ensemble_or_a_new_model_switches_it_off(capsys):
    incident = fall()
    assert "no ensemble" in backtrail.value(incident.id).why_not_shown
    assert distilled().verdict.passed
    found = backtrail.value(incident.id)
    assert found.q_proxy_return[-1] < 0.2 < 0.5 < np.median(found.q_proxy_return)
    assert not found.ensemble.weights
    with in_this_process():
        for command in ("show", "replay", "value"):
            assert main([command, incident.id]) == 0
            assert "\nq_proxy_return  " in capsys.readouterr().out
    with serving() as (server, client):
        assert client.value(incident.id) == found
        with urlopen(f"http://{server.http_address}/v1/value?incident_id={incident.id}") as answer:
            assert json.load(answer)["value"]["q_proxy_return"] == pytest.approx(found.q_proxy_return)

    edit("cart.xml", 'mass="1"', 'mass="1.1"')
    assert "changed since the verdict" in (stale := backtrail.value(incident.id)).why_not_shown
    edit("cart.xml", 'mass="1.1"', 'mass="1"')

    def shuffling(inputs, returns, seed):
        return fitted(inputs, np.random.default_rng(seed).permutation(returns), seed)

    with mock.patch.object(verdicts, "fitted", shuffling), in_this_process():
        assert main(["value", "--distill", "--rollouts", "400"]) == 1
    assert "failed the check against physics" in (off := backtrail.value(incident.id)).why_not_shown
    assert not off.q_proxy_return and not stale.q_proxy_return and len(off.ensemble.distribution) == 5
    capsys.readouterr()
    main(["show", incident.id])
    assert "q_proxy_return is not shown" in (out := capsys.readouterr().out) and "has a median of" in out


def test_another_policys_ensemble_is_a_typed_refusal(capsys):
    incident = fall()
    assert not backtrail.distill("better", rollouts=80, workers=1).verdict.passed
    with pytest.raises(PolicyMismatchError, match="bound to the policy better"):
        backtrail.value(incident.id)
    with serving() as (_, client), pytest.raises(PolicyMismatchError):
        client.value(incident.id)
    assert (main(["value", incident.id]), main(["show", incident.id])) == (2, 0)
    assert "q_proxy_return is not shown" in capsys.readouterr().out

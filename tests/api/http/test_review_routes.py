def test_a_review_and_a_note_reach_the_store(stored, door):
    review = {"incident_id": "a1", "verdict": "STATUS_CONFIRMED", "topic": "/cmd", "time_ns": "1", "reviewer": "ops"}
    door.http.post("/v1/reviews", json={"review": review}).raise_for_status()
    door.http.post("/v1/notes", json={"note": {"incident_id": "a1", "text": "wet floor"}}).raise_for_status()
    now = door.http.get("/v1/incidents/a1").json()["incident"]
    assert (now["status"], now["reviews"][0]["reviewer"]) == ("STATUS_CONFIRMED", "ops")
    assert now["notes"][0]["text"] == "wet floor"


def test_a_bad_review_is_400_and_an_unknown_incident_404(stored, door):
    assert door.http.post("/v1/reviews", json={"review": {"incident_id": "a1"}}).status_code == 400
    assert door.http.post("/v1/notes", json={"note": {"incident_id": "ff", "text": "?"}}).status_code == 404


def test_a_query_asks_for_the_excerpt(demo_id, door):
    assert door.http.get(f"/v1/incidents/{demo_id}?with_excerpt=true").json()["excerpt"]["series"]
    assert not door.http.get(f"/v1/incidents/{demo_id}?with_excerpt=false").json().get("excerpt")
    assert door.http.get(f"/v1/incidents/{demo_id}?with_excerpt=maybe").status_code == 400

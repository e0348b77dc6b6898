from fleet.fleets import ids


def test_a_hub_lists_what_two_robots_sent(served, robot):
    server, client = served
    one, two = robot("amr-1"), robot("amr-2")
    saved = one.save(one.incident(1), one.incident(2)) + two.save(two.incident(1))
    assert (one.send(server).incidents, two.send(server).incidents, one.send(server).incidents) == (2, 1, 0)
    assert ids(client.list_incidents()) == ids(saved)
    assert [each.robot_id for each in client.robots()] == ["amr-1", "amr-2"]

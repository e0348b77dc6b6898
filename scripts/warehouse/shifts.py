"""What happens on each shift. Only the faults are scripted; what follows from each is simulated."""

from __future__ import annotations

import random
from collections.abc import Callable, Sequence

from warehouse.floor import STATIONS, Point, cast, route
from warehouse.robot import RATE, Navigator, Robot

Errand = Callable[[Navigator], None]


def get_lost(nav: Navigator, at_x: float = 9.8, by: float = 0.8) -> None:
    """Between rows of like racks the estimate jumps sideways, and the controller steers "back" to the plan."""
    robot = nav.robot
    nav.accept("packing", (17.5, 5.1))
    for _ in nav.follow():
        if robot.bumped:
            break
        if robot.truth.x > at_x and not robot.lost_by:
            robot.lost_by = by
            robot.events["jump"] = robot.localise()
    robot.drive(0, 0)
    robot.wait(1)
    nav.back_off()
    robot.lost_by = 0.0
    robot.localise()
    nav.plan((robot.estimate.x + 1.0, 5.1), (17.5, 5.1))
    nav.arrive()


def meet_the_pallet(nav: Navigator) -> None:
    """A pallet that is on no map blocks the aisle. The robot stops short, waits 10 s as Nav2 does, and gives up."""
    robot = nav.robot
    robot.events["blocked_goal"] = nav.accept("rack C2", (17.5, 8.1), (8.3, 8.1))
    for _ in nav.follow():
        if cast(robot.truth, robot.boxes) < 1.2 and abs(robot.turn) < 0.1:
            break
    nav.pause(10)
    robot.events["downstream_failure"] = nav.finish(False, "path blocked")


def hang(nav: Navigator) -> None:
    """The controller stops in mid-corner, and the wheels keep to its last command until the robot hits something."""
    robot = nav.robot
    nav.accept("rack B3", (17.5, 5.1), (11.3, 5.1))
    for time_ns in nav.follow():
        if robot.truth.y > 4 and robot.turn > 0.2:
            robot.events["hang"] = time_ns
            break
    while not robot.bumped:
        robot.step()
    robot.wait(3)
    nav.back_off()
    nav.plan((robot.estimate.x, 5.1), (11.3, 5.1))
    nav.arrive()


def go_to(station: str) -> Errand:
    def errand(nav: Navigator) -> None:
        nav.accept(station, *route(nav.robot.estimate[:2], STATIONS[station]))
        nav.arrive()

    return errand


def run_errands(robot: Robot, last_goal_id: int, errands: Sequence[Errand]) -> None:
    nav = Navigator(robot, last_goal_id)
    robot.wait(2)
    for errand in errands:
        errand(nav)
        robot.wait(robot.random.uniform(2, 6))


def work_a_shift(robot: Robot) -> None:
    nav, events = Navigator(robot, 4710), robot.events
    robot.wait(2)
    nav.accept("inbound", (2.2, 1.6), (2.2, 5.1), (3.4, 5.1))
    events["task_success"] = nav.arrive()
    robot.wait(2)

    get_lost(nav)
    robot.wait(2)
    meet_the_pallet(nav)
    robot.wait(2)

    # Stretch wrap jams the wheels. The controller pushes on for 7 s, and backing off frees them.
    nav.accept("charger", (17.5, 8.1), (19.0, 10.5))
    for time_ns in nav.follow():
        if robot.truth.x > 15.0 and not robot.jammed:
            robot.jammed = True
            events["stall"] = time_ns
        if robot.jammed and time_ns - events["stall"] > 7 * 10**9:
            break
    robot.jammed = False
    nav.back_off()
    nav.plan((17.5, 8.1), (19.0, 10.5))
    nav.arrive()

    # Someone presses the button on the parked robot. No software had a part in it.
    robot.wait(32)
    robot.estop = True
    robot.wait(0.3)
    nav.mode("stopped")
    robot.wait(5)


def work_an_uneventful_shift(robot: Robot, orders: random.Random, seconds: int) -> None:
    nav = Navigator(robot, 4520)
    here: Point = robot.truth[:2]
    robot.wait(2)
    while robot.steps < seconds * RATE:
        is_due_a_charge = nav.goal_id % 10 == 5
        errands = [name for name, at in STATIONS.items() if at != here and name != "charger"]
        station = "charger" if is_due_a_charge else orders.choice(errands)
        nav.accept(station, *route(here, STATIONS[station]))
        for _ in nav.follow():
            if orders.random() < 0.002:  # someone crosses the aisle
                nav.pause(orders.uniform(2, 8))
                nav.mode("navigating")
        nav.finish(True, "arrived")
        here = STATIONS[station]
        robot.wait(orders.uniform(20, 45) if is_due_a_charge else orders.uniform(1, 5))

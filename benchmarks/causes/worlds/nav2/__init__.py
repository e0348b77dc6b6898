from __future__ import annotations

from dataclasses import replace

from causes.world import Builder, Run, Upset, World
from causes.worlds.nav2.bag import MONITOR_STATE, Bag
from causes.worlds.nav2.driving import Controller, Monitor, Smoother
from causes.worlds.nav2.floor import DT, Floor, Moment
from causes.worlds.nav2.navigation import INFO, Amcl, Navigator

TWIST, TRANSFORMS = "geometry_msgs/msg/Twist", "tf2_msgs/msg/TFMessage"
DROPPED = "Message Filter dropping message: frame 'laser' for reason 'discarding message because the queue is full'"


class Nav2(World):
    """A round robot under Nav2 (Jazzy) that drives between stations among racks, until its bumper is pressed.

    It comes with no robot.toml. Every other pair of seeds, from 3 and 4 on, puts it under a namespace.
    """

    name = "nav2"
    seconds, window_s, settled_s, tail_s = 40.0, 10.0, 12.0, 3.0
    configured = False
    decisions = {
        "/goal_pose": "geometry_msgs/msg/PoseStamped",
        "/amcl_pose": "geometry_msgs/msg/PoseWithCovarianceStamped",
        "/plan": "nav_msgs/msg/Path",
        "/cmd_vel_nav": TWIST,
        "/cmd_vel_smoothed": TWIST,
        "/cmd_vel": TWIST,
        "/collision_monitor_state": MONITOR_STATE,
        "/parameter_events": "rcl_interfaces/msg/ParameterEvent",
    }
    signals = {
        "/tf": TRANSFORMS,
        "/tf_static": TRANSFORMS,
        "/map": "nav_msgs/msg/OccupancyGrid",
        "/odom": "nav_msgs/msg/Odometry",
        "/imu": "sensor_msgs/msg/Imu",
        "/scan": "sensor_msgs/msg/LaserScan",
        "/rosout": "rcl_interfaces/msg/Log",
        "/navigate_to_pose/_action/status": "action_msgs/msg/GoalStatusArray",
    }
    also_on = {"/amcl_pose": ["/tf"]}
    outcome = ("/bumper", "collision")
    upsets = {
        "localisation_jumps": ("/amcl_pose", 2.0, 7.0, 0.3, 1.0, True),
        "localisation_drifts": ("/amcl_pose", 4.0, 9.0, 0.06, 0.22, True),  # m/s
        "plan_cuts_rack": ("/plan", 2.0, 7.0, 1, 1, False),
        "controller_biased": ("/cmd_vel_nav", 2.5, 7.0, 0.9, 2.4, True),  # 1/m, as is the next
        "controller_oscillates": ("/cmd_vel_nav", 3.0, 8.0, 1.5, 3.5, True),
        "controller_silent": ("/cmd_vel_nav", 1.5, 4.0, 1, 1, False),
        "smoother_lags": ("/cmd_vel_smoothed", 3.0, 8.0, 0.6, 1.6, False),
        "smoother_sticks": ("/cmd_vel_smoothed", 1.5, 4.5, 1, 1, False),
        "speed_raised": ("/parameter_events", 5.0, 12.0, 1.2, 2.0, False),
        "shove": (None, 0.2, 0.5, 2.0, 6.0, True),
        "wheel_slips": (None, 0.8, 3.0, 0.3, 0.9, True),  # the share of one wheel's travel that is lost
        "pallet_dropped": (None, 2.0, 4.0, 0.0, 0.6, True),
    }
    harmless = {
        "covariance_swells": ("/amcl_pose", 1.0, 4.0, 0.05, 0.4, False),
        "planner_late": ("/plan", 1.0, 2.5, 1, 1, False),
        "controller_hesitates": ("/cmd_vel_nav", 0.2, 0.8, 0.2, 0.6, False),
        "goal_sent_again": ("/goal_pose", 0.5, 0.5, 1, 1, False),
        "speed_trimmed": ("/parameter_events", 2.0, 6.0, 0.5, 0.65, False),
        "other_parameter_set": ("/parameter_events", 0.5, 0.5, 1.0, 5.0, False),
        "scans_dropped": ("/rosout", 0.3, 1.5, 1, 1, False),
        "person_passes": (None, 1.0, 3.0, 1, 1, False),
    }

    def simulate(self, run: Run) -> None:
        now = Moment(run, round(self.seconds / DT))
        floor = Floor(now)
        amcl = Amcl(now, floor)
        navigator = Navigator(now, amcl, floor.station)
        controller, smoother, monitor = Controller(now, amcl, navigator), Smoother(now), Monitor(now, floor)
        run.say(0.0, "/parameter_events", ("rosbag2_recorder", "use_sim_time", False))
        run.say(0.0005, "/tf_static", ())
        run.say(0.001, "/map", ())
        for step, t in run.ticks(self.seconds, DT):
            now.advance(step, t)
            floor.step(step)
            if step % 2 == 0:
                run.say(now.at(1), "/scan", (floor.at, floor.yaw, floor.seen))
                amcl.on_scan()
                monitor.on_scan()
                if now.size("scans_dropped", t):
                    now.log(now.at(1), INFO, "global_costmap/global_costmap", DROPPED)
            navigator.step()
            if command := smoother.step(controller.step()):
                monitor.step(command)
            if monitor.action == 1 and t - monitor.free_at > self.tail_s and run.failed_at is None:
                run.is_void = True  # held at a rack: Nav2 would go on to recoveries, which is another failure
                return

    def acted(self, run: Run, upset: Upset) -> Upset | None:
        if upset not in run.struck or (run.failed_at and run.struck[upset][0] >= run.failed_at):
            return None
        start, end = run.struck[upset]
        return replace(upset, start=start, end=end)

    def namespace(self, seed: int) -> str:
        return "/amr" if (seed - 1) // 2 % 2 else ""

    def topic(self, name: str, seed: int) -> str:
        return name if name in ("/rosout", "/parameter_events") else self.namespace(seed) + name

    def builder(self, run: Run, start_ns: int, seed: int) -> Builder:
        return Bag(run, start_ns, self.namespace(seed))

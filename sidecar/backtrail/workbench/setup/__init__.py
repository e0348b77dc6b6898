"""Making and checking a robot.toml: `init`, `doctor`, and inference when there is none."""

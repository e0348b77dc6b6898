"""Stack profiles: what the topics of Nav2, PX4 and the like mean, as data. Each is a TOML file; see docs/stacks.md."""

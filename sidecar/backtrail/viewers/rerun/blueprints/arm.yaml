# An arm. Its joints are on the first screen. docs/rerun.md explains the views.
Incident:
  columns:
    - share: 25
      rows:
        - {view: account, share: 80}
        - {view: log, share: 20}
    - share: 43
      rows:
        - share: 58
          columns:
            - {view: scene, grid_m: 0.1, share: 2}
            - {view: cameras}
        - {view: joints, legend: false, share: 42}
    - {view: timeline, charts: 4, share: 32}
Evidence: {view: evidence}
Cameras: {view: cameras, every: true}
Joints: {view: joints}
Topics: {view: topics}
Lanes: {view: lanes}
Log: {view: log, wide: true}
Details: {view: details}

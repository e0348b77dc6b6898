# A ground robot, and anything that is neither a drone nor an arm. docs/rerun.md explains the views.
Incident:
  columns:
    - {view: account, share: 25}
    - share: 41
      rows:
        - {view: scene, grid_m: 1, share: 72}
        - share: 28
          columns:
            - {view: cameras, share: 48}
            - {view: log, share: 52}
    - {view: timeline, charts: 4, share: 34}
Evidence: {view: evidence}
Cameras: {view: cameras, every: true}
Joints: {view: joints}
Topics: {view: topics}
Lanes: {view: lanes}
Log: {view: log, wide: true}
Details: {view: details}

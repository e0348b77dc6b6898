# Several robots' clips of one event. docs/rerun.md explains the views.
Group:
  columns:
    - {view: account, share: 25}
    - share: 41
      rows:
        - {view: scene, grid_m: 1, every: true, share: 72}
        - share: 28
          columns:
            - {view: cameras, share: 48}
            - {view: log, share: 52}
    - {view: timeline, charts: 5, share: 34}
Cameras: {view: cameras, every: true}
Joints: {view: joints}
Topics: {view: topics}
Lanes: {view: lanes}
Log: {view: log, wide: true}
Details: {view: details}

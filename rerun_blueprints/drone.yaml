# A drone. Height and tilt are hard to judge in 3D, so they have charts under it. docs/rerun.md explains the views.
Incident:
  columns:
    - {view: account, share: 25}
    - share: 41
      rows:
        - {view: scene, grid_m: 0.5, share: 56}
        - {view: motion, share: 22}
        - share: 22
          columns:
            - {view: cameras, share: 40}
            - {view: log, share: 60}
    - {view: timeline, charts: 4, share: 34}
Evidence: {view: evidence}
Cameras: {view: cameras, every: true}
Joints: {view: joints}
Topics: {view: topics}
Lanes: {view: lanes}
Log: {view: log, wide: true}
Details: {view: details}

<mujoco model="carrier">
  <option timestep="0.005" integrator="implicitfast"/>
  <default>
    <geom contype="1" conaffinity="0" friction="0.9"/>
    <joint axis="0 1 0" damping="0.02" armature="0.004"/>
    <motor ctrlrange="-6 6"/>
  </default>
  <worldbody>
    <light pos="0 0 4" directional="true"/>
    <geom name="floor" type="plane" size="10 10 0.1" contype="0" conaffinity="1" rgba="0.55 0.57 0.6 1"/>
    <body name="chassis" pos="0 0 0.1">
      <freejoint/>
      <geom type="box" size="0.06 0.16 0.04" pos="0 0 0.02" mass="3" contype="0" rgba="0.2 0.25 0.3 1"/>
      <geom type="capsule" size="0.025" fromto="0 0 0.05 0 0 0.4" mass="1" contype="0" rgba="0.7 0.7 0.72 1"/>
      <body name="tray" pos="0 0 0.46">
        <geom type="box" size="0.12 0.15 0.06" mass="4" rgba="0.95 0.6 0.15 1"/>
      </body>
      <body name="left_wheel" pos="0 0.2 0">
        <joint name="left"/>
        <geom type="ellipsoid" size="0.1 0.03 0.1" mass="0.6" rgba="0.1 0.1 0.1 1"/>
      </body>
      <body name="right_wheel" pos="0 -0.2 0">
        <joint name="right"/>
        <geom type="ellipsoid" size="0.1 0.03 0.1" mass="0.6" rgba="0.1 0.1 0.1 1"/>
      </body>
    </body>
  </worldbody>
  <actuator>
    <motor joint="left"/>
    <motor joint="right"/>
  </actuator>
</mujoco>

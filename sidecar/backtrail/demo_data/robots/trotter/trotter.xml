<mujoco model="trotter">
  <compiler angle="radian"/>
  <option timestep="0.005" integrator="implicitfast"/>
  <default>
    <geom contype="0" conaffinity="0" friction="0.9"/>
    <joint axis="0 1 0" damping="0.8" armature="0.005"/>
    <position kp="40" forcerange="-14 14"/>
    <default class="thigh">
      <geom type="capsule" size="0.018" fromto="0 0 0 0 0 -0.18" mass="0.25" rgba="0.2 0.25 0.3 1"/>
    </default>
    <default class="shank">
      <geom type="capsule" size="0.012" fromto="0 0 0 0 0 -0.18" mass="0.08" rgba="0.7 0.7 0.72 1"/>
    </default>
    <default class="foot">
      <geom size="0.02" pos="0 0 -0.18" mass="0.03" contype="1" rgba="0.1 0.1 0.1 1"/>
    </default>
  </default>
  <worldbody>
    <light pos="0 0 4" directional="true"/>
    <geom name="floor" type="plane" size="10 10 0.1" conaffinity="1" rgba="0.55 0.57 0.6 1"/>
    <body name="trunk" pos="0 0 0.31">
      <freejoint/>
      <geom type="box" size="0.19 0.06 0.04" pos="0 0 0.02" mass="5" contype="1" rgba="0.15 0.55 0.85 1"/>
      <body name="front_left_thigh" pos="0.15 0.07 0">
        <joint name="front_left_roll" axis="1 0 0" range="-0.8 0.8"/>
        <joint name="front_left_hip" range="-0.8 2"/>
        <geom class="thigh"/>
        <body name="front_left_shank" pos="0 0 -0.18">
          <joint name="front_left_knee" range="-2.6 -0.2"/>
          <geom class="shank"/>
          <geom class="foot"/>
        </body>
      </body>
      <body name="front_right_thigh" pos="0.15 -0.07 0">
        <joint name="front_right_roll" axis="1 0 0" range="-0.8 0.8"/>
        <joint name="front_right_hip" range="-0.8 2"/>
        <geom class="thigh"/>
        <body name="front_right_shank" pos="0 0 -0.18">
          <joint name="front_right_knee" range="-2.6 -0.2"/>
          <geom class="shank"/>
          <geom class="foot"/>
        </body>
      </body>
      <body name="rear_left_thigh" pos="-0.15 0.07 0">
        <joint name="rear_left_roll" axis="1 0 0" range="-0.8 0.8"/>
        <joint name="rear_left_hip" range="-0.8 2"/>
        <geom class="thigh"/>
        <body name="rear_left_shank" pos="0 0 -0.18">
          <joint name="rear_left_knee" range="-2.6 -0.2"/>
          <geom class="shank"/>
          <geom class="foot"/>
        </body>
      </body>
      <body name="rear_right_thigh" pos="-0.15 -0.07 0">
        <joint name="rear_right_roll" axis="1 0 0" range="-0.8 0.8"/>
        <joint name="rear_right_hip" range="-0.8 2"/>
        <geom class="thigh"/>
        <body name="rear_right_shank" pos="0 0 -0.18">
          <joint name="rear_right_knee" range="-2.6 -0.2"/>
          <geom class="shank"/>
          <geom class="foot"/>
        </body>
      </body>
    </body>
  </worldbody>
  <actuator>
    <position joint="front_left_roll"/>
    <position joint="front_left_hip"/>
    <position joint="front_left_knee"/>
    <position joint="front_right_roll"/>
    <position joint="front_right_hip"/>
    <position joint="front_right_knee"/>
    <position joint="rear_left_roll"/>
    <position joint="rear_left_hip"/>
    <position joint="rear_left_knee"/>
    <position joint="rear_right_roll"/>
    <position joint="rear_right_hip"/>
    <position joint="rear_right_knee"/>
  </actuator>
</mujoco>

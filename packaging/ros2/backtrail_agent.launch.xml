<!-- Starts the agent with a robot's other nodes, in place of its systemd unit. Include it in a launch file:

       <include file="/usr/share/backtrail/backtrail_agent.launch.xml">
         <arg name="config" value="$(find-pkg-share my_robot)/config/robot.toml"/>
       </include>

     The robot's launch file starts foxglove_bridge, before the agent or after it.
     For a save or the status, set BACKTRAIL_WORKSPACE to the same workspace. -->
<launch>
  <arg name="config" description="The robot.toml"/>
  <arg name="workspace" default="$(env HOME)/.backtrail" description="Where clips go"/>
  <arg name="bridge" default="ws://127.0.0.1:8765" description="foxglove_bridge's address, in place of the config's"/>
  <arg name="baseline" default="none" description="A baseline's file"/>
  <arg name="calibration" default="none" description="A calibration's file"/>
  <arg name="http" default="127.0.0.1:8767" description="Where a decision log's steps are taken"/>

  <executable name="backtrail_agent" output="screen" respawn="true" respawn_delay="5" cmd="backtrail-agent run
    --config $(var config) --workspace $(var workspace) --bridge $(var bridge)
    --baseline $(var baseline) --calibration $(var calibration) --http $(var http)"/>
</launch>

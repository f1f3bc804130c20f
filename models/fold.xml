<!-- An arm pinches a towel that lies flat on a table, and folds it in half. examples/fold.c drives
     it; in a viewer, the arm holds still until the sliders move it. -->
<mujoco model="fold">
  <include file="stage.xml"/>
  <statistic center=".3 0 .2" extent=".8"/>
  <compiler angle="radian"/>
  <option integrator="implicitfast" timestep="0.0025"/>
  <extension>
    <plugin plugin="mjvbd.cloth">
      <instance name="cotton">
        <config key="density" value="0.3"/>
        <config key="stretch" value="300"/>
        <config key="bend" value="1e-5"/>
      </instance>
    </plugin>
  </extension>
  <asset>
    <texture name="stripes" type="2d" file="textures/towel.png"/>
    <material name="stripes" texture="stripes" specular=".05"/>
  </asset>
  <default>
    <default class="arm">
      <joint axis="0 1 0" armature=".05"/>
      <geom type="capsule" size=".022" rgba=".95 .55 .15 1" density="600"/>
      <position kp="400" kv="20" ctrlrange="-3 3"/>
    </default>
    <default class="finger">
      <joint type="slide" damping="40" range="0 .025"/>
      <geom type="box" size=".005 .04 .025" mass=".04" friction="1.5" material="metal"/>
    </default>
  </default>
  <worldbody>
    <camera name="front" pos=".55 -.85 .55" xyaxes=".96 .28 0 -.11 .39 .91" fovy="38"/>
    <geom name="table" type="box" size=".36 .25 .05" pos=".28 0 .05" friction="0.5"
          rgba=".72 .58 .42 1"/>
    <geom type="cylinder" size=".04 .08" pos="0 0 .18" material="metal"/>
    <geom size=".04" pos="0 0 .285" material="metal" contype="0" conaffinity="0"/>
    <body name="towel" pos=".38 0 .101">
      <flexcomp name="towel" type="grid" dim="2" count="24 24 1" spacing=".013 .013 .013"
                radius="0.001" rigid="true" material="stripes">
        <contact contype="0" conaffinity="0" friction="0.5"/>
      </flexcomp>
      <plugin instance="cotton"/>
    </body>
    <body name="upper" pos="0 0 .3" gravcomp="1" childclass="arm">
      <joint name="shoulder"/>
      <geom fromto="0 0 0 .3 0 0"/>
      <body name="fore" pos=".3 0 0" gravcomp="1">
        <joint name="elbow"/>
        <geom fromto="0 0 0 .3 0 0"/>
        <body name="hand" pos=".3 0 0" gravcomp="1">
          <joint name="wrist"/>
          <geom type="box" size=".04 .042 .012" pos="0 0 -.038" rgba=".9 .9 .9 1"/>
          <geom size=".016" fromto="0 0 0 0 0 -.03" material="metal"/>
          <site name="tip" pos="0 0 -.1" group="4"/>
          <body pos="-.03 0 -.075" gravcomp="1" childclass="finger">
            <joint name="left" axis="1 0 0"/>
            <geom/>
          </body>
          <body pos=".03 0 -.075" gravcomp="1" childclass="finger">
            <joint name="right" axis="-1 0 0"/>
            <geom/>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
  <tendon>
    <fixed name="fingers">
      <joint joint="left" coef="1"/>
      <joint joint="right" coef="1"/>
    </fixed>
  </tendon>
  <equality>
    <joint joint1="left" joint2="right"/>
  </equality>
  <actuator>
    <position name="shoulder" joint="shoulder" class="arm"/>
    <position name="elbow" joint="elbow" class="arm"/>
    <position name="wrist" joint="wrist" class="arm"/>
    <motor name="grip" tendon="fingers" ctrlrange="-10 10"/>
  </actuator>
  <keyframe>
    <key name="ready" qpos="-.5236 1.0472 -.5236 0 0" ctrl="-.5236 1.0472 -.5236 0"/>
  </keyframe>
</mujoco>

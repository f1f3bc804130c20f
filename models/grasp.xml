<!-- Two fingers squeeze a soft cube with 4 N and lift it. With all controls at zero, a spring closes
     the fingers and a slow servo raises the hand; move the sliders to open or lower it. -->
<mujoco model="grasp">
  <include file="stage.xml"/>
  <statistic center="0 0 .1" extent=".4"/>
  <option integrator="implicitfast"/>
  <extension>
    <plugin plugin="mjvbd.solid">
      <instance name="silicone">
        <config key="density" value="1000"/>
        <config key="young" value="15000"/>
        <config key="poisson" value="0.45"/>
        <config key="damping" value="0.005"/>
      </instance>
    </plugin>
  </extension>
  <default>
    <default class="finger">
      <joint type="slide" damping="30" range="0 .028"/>
      <geom type="box" size=".003 .015 .025" mass=".03" friction="1.2" material="metal"/>
    </default>
  </default>
  <worldbody>
    <camera name="front" pos=".12 -.4 .2" xyaxes=".96 .29 0 -.07 .22 .97" fovy="36"/>
    <body name="cube" pos="0 0 .026">
      <flexcomp name="cube" type="grid" dim="3" count="7 7 7" spacing=".008333 .008333 .008333"
                radius="0.001" rigid="true" rgba=".35 .75 .45 1">
        <contact contype="0" conaffinity="0" friction="0.5"/>
      </flexcomp>
      <plugin instance="silicone"/>
    </body>
    <body name="hand" pos="0 0 .075" gravcomp="1">
      <joint name="lift" type="slide"/>
      <geom type="box" size=".045 .017 .008" mass=".4" rgba=".9 .9 .9 1"/>
      <body pos="-.031 0 -.033" gravcomp="1" childclass="finger">
        <joint name="left" axis="1 0 0"/>
        <geom/>
      </body>
      <body pos=".031 0 -.033" gravcomp="1" childclass="finger">
        <joint name="right" axis="-1 0 0"/>
        <geom/>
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
    <general name="open" tendon="fingers" ctrlrange="0 8" gainprm="-1" biastype="affine" biasprm="4"/>
    <general name="lower" joint="lift" ctrlrange="0 .1" gainprm="-500" biastype="affine"
             biasprm="50 -500 -400"/>
  </actuator>
</mujoco>

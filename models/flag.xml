<!-- A flag in a fresh breeze. The pole is a mocap body: drag it, and the flag follows. -->
<mujoco model="flag">
  <include file="stage.xml"/>
  <statistic center=".4 0 1.3" extent="1.6"/>
  <visual>
    <map shadowclip=".7"/>
  </visual>
  <extension>
    <plugin plugin="mjvbd.cloth">
      <instance name="bunting">
        <config key="density" value="0.12"/>
        <config key="stretch" value="500"/>
        <config key="bend" value="5e-5"/>
        <config key="pin" value="0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24"/>
      </instance>
    </plugin>
  </extension>
  <option wind="7 1 0" density="1.2"/>
  <asset>
    <texture name="chevrons" type="2d" file="textures/flag.png"/>
    <material name="chevrons" texture="chevrons" specular=".1"/>
  </asset>
  <worldbody>
    <camera name="front" pos="1.05 -1.6 1.45" xyaxes=".94 .34 0 -.02 .06 1" fovy="36"/>
    <body name="pole" pos="0 0 1.4" mocap="true">
      <geom type="cylinder" size=".012 .87" pos="0 0 -.53" material="metal"/>
      <geom size=".025" pos="0 0 .35" rgba=".95 .7 .2 1"/>
      <flexcomp name="flag" type="grid" dim="2" count="37 25 1" spacing=".025 .025 .025"
                pos=".464 0 0" euler="90 0 0" radius="0.001" rigid="true" material="chevrons">
        <contact contype="0" conaffinity="0"/>
      </flexcomp>
      <plugin instance="bunting"/>
    </body>
  </worldbody>
</mujoco>

<!-- The floor, sky and lights that the example models include. -->
<mujoco model="stage">
  <visual>
    <global offwidth="1280" offheight="800" azimuth="125" elevation="-20"/>
    <headlight ambient=".35 .35 .35" diffuse=".3 .3 .3" specular="0 0 0"/>
    <quality shadowsize="8192"/>
    <map shadowclip="1.5"/>
    <rgba haze=".78 .82 .87 1"/>
  </visual>
  <asset>
    <texture type="skybox" builtin="gradient" rgb1=".42 .58 .78" rgb2=".95 .95 .95" width="256"/>
    <texture name="tiles" type="2d" builtin="checker" rgb1=".6 .63 .67" rgb2=".55 .58 .62"
             mark="edge" markrgb=".7 .73 .76" width="256" height="256"/>
    <material name="tiles" texture="tiles" texuniform="true" texrepeat="8 8"/>
    <material name="metal" rgba=".3 .32 .36 1" specular=".8" shininess=".7"/>
  </asset>
  <worldbody>
    <light type="directional" dir="-.3 .75 -1" pos=".6 -1.5 2" diffuse=".6 .58 .55"/>
    <geom name="floor" type="plane" size="0 0 .05" material="tiles" friction="0.6"/>
  </worldbody>
</mujoco>

<!-- A block of jelly lands on a rod and wobbles. -->
<mujoco model="jelly">
  <include file="stage.xml"/>
  <statistic center="0 0 .08" extent=".4"/>
  <extension>
    <plugin plugin="mjvbd.solid">
      <instance name="gelatin">
        <config key="density" value="1000"/>
        <config key="young" value="5000"/>
        <config key="poisson" value="0.45"/>
        <config key="damping" value="0.002"/>
      </instance>
    </plugin>
  </extension>
  <asset>
    <texture name="berry" type="2d" file="textures/jelly.png"/>
    <material name="berry" texture="berry" specular=".9" shininess=".8"/>
  </asset>
  <worldbody>
    <camera name="front" pos=".17 -.36 .19" xyaxes=".9 .43 0 -.14 .3 .94" fovy="36"/>
    <geom name="rod" type="capsule" size=".025" fromto="0 -.1 .025 0 .1 .025" material="metal"/>
    <body name="jelly" pos="0 0 .16" euler="0 0 10">
      <flexcomp name="jelly" type="grid" dim="3" count="17 9 6" spacing=".011 .011 .011"
                radius="0.001" rigid="true" material="berry">
        <contact contype="0" conaffinity="0" friction="0.8"/>
      </flexcomp>
      <plugin instance="gelatin"/>
    </body>
  </worldbody>
</mujoco>

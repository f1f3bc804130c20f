<!-- A cotton towel falls over a sphere. -->
<mujoco model="towel">
  <include file="stage.xml"/>
  <statistic center="0 0 .25" extent=".7"/>
  <extension>
    <plugin plugin="mjvbd.cloth">
      <instance name="cotton">
        <config key="density" value="0.3"/>
        <config key="stretch" value="500"/>
        <config key="bend" value="4e-5"/>
      </instance>
    </plugin>
  </extension>
  <option density="1.2"/>
  <asset>
    <texture name="plaid" type="2d" file="textures/towel.png"/>
    <material name="plaid" texture="plaid" specular="0"/>
  </asset>
  <worldbody>
    <camera name="front" pos=".5 -.62 .55" xyaxes=".78 .63 0 -.23 .28 .93" fovy="38"/>
    <geom name="ball" size=".12" pos="0 0 .28" material="metal"/>
    <geom name="post" type="cylinder" size=".015 .09" pos="0 0 .09" material="metal"/>
    <geom name="foot" type="cylinder" size=".07 .005" pos="0 0 .005" material="metal"/>
    <body name="towel" pos="0 0 .5" euler="0 0 15">
      <flexcomp name="towel" type="grid" dim="2" count="33 33 1" spacing=".015 .015 .015"
                radius="0.001" rigid="true" material="plaid">
        <contact contype="0" conaffinity="0" friction="0.6"/>
      </flexcomp>
      <plugin instance="cotton"/>
    </body>
  </worldbody>
</mujoco>

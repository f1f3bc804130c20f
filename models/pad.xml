<!-- A 2 kg box lands on a foam pad, and a touch sensor under the pad weighs both. -->
<mujoco model="pad">
  <include file="stage.xml"/>
  <statistic center="0 0 .05" extent=".4"/>
  <extension>
    <plugin plugin="mjvbd.solid">
      <instance name="foam">
        <config key="density" value="200"/>
        <config key="young" value="10000"/>
        <config key="poisson" value="0.3"/>
        <config key="damping" value="0.01"/>
      </instance>
    </plugin>
  </extension>
  <worldbody>
    <camera name="front" pos=".17 -.36 .19" xyaxes=".9 .43 0 -.14 .3 .94" fovy="36"/>
    <body name="scale">
      <geom type="box" size=".11 .11 .005" pos="0 0 .005" material="metal"/>
      <site name="scale" type="box" size=".11 .11 .006" pos="0 0 .005" group="4"/>
    </body>
    <body name="pad" pos="0 0 .036">
      <flexcomp name="pad" type="grid" dim="3" count="13 13 5" spacing=".015 .015 .0125"
                radius="0.001" rigid="true" rgba=".95 .8 .3 1">
        <contact contype="0" conaffinity="0" friction="0.8"/>
      </flexcomp>
      <plugin instance="foam"/>
    </body>
    <body name="box" pos="0 0 .11" euler="4 3 20">
      <freejoint/>
      <geom type="box" size=".05 .04 .025" mass="2" rgba=".25 .45 .75 1"/>
    </body>
  </worldbody>
  <sensor>
    <touch name="weight" site="scale"/>
  </sensor>
</mujoco>

<!-- Three clamped strips of one weight, each three times as stiff as the one before. Two pinned
     rows of vertices make a clamp. -->
<mujoco model="cantilever">
  <include file="stage.xml"/>
  <statistic center=".08 0 .15" extent=".45"/>
  <extension>
    <plugin plugin="mjvbd.cloth">
      <instance name="limp">
        <config key="bend" value="5e-4"/>
        <config key="damping" value="0.02"/>
        <config key="pin" value="0 1 2 3 4 5 6 7 8 9"/>
      </instance>
      <instance name="medium">
        <config key="bend" value="1.5e-3"/>
        <config key="damping" value="0.02"/>
        <config key="pin" value="0 1 2 3 4 5 6 7 8 9"/>
      </instance>
      <instance name="stiff">
        <config key="bend" value="4.5e-3"/>
        <config key="damping" value="0.02"/>
        <config key="pin" value="0 1 2 3 4 5 6 7 8 9"/>
      </instance>
    </plugin>
  </extension>
  <option density="1.2"/>
  <asset>
    <texture name="rule" type="2d" builtin="checker" rgb1="1 1 1" rgb2=".8 .8 .8"
             width="256" height="256"/>
    <material name="limp" texture="rule" rgba=".89 .34 .18 1"/>
    <material name="medium" texture="rule" rgba=".95 .69 .2 1"/>
    <material name="stiff" texture="rule" rgba=".15 .55 .7 1"/>
  </asset>
  <worldbody>
    <camera name="front" pos=".4 -.42 .33" xyaxes=".77 .64 0 -.22 .27 .94" fovy="36"/>
    <geom name="wall" type="box" size=".02 .11 .11" pos="-.02 0 .11" material="metal"
          contype="0" conaffinity="0"/>
    <body name="limp" pos=".085 -.065 .2">
      <flexcomp name="limp" type="grid" dim="2" count="20 5 1" spacing=".01 .01 .01"
                radius="0.001" rigid="true" material="limp">
        <contact contype="0" conaffinity="0"/>
      </flexcomp>
      <plugin instance="limp"/>
    </body>
    <body name="medium" pos=".085 0 .2">
      <flexcomp name="medium" type="grid" dim="2" count="20 5 1" spacing=".01 .01 .01"
                radius="0.001" rigid="true" material="medium">
        <contact contype="0" conaffinity="0"/>
      </flexcomp>
      <plugin instance="medium"/>
    </body>
    <body name="stiff" pos=".085 .065 .2">
      <flexcomp name="stiff" type="grid" dim="2" count="20 5 1" spacing=".01 .01 .01"
                radius="0.001" rigid="true" material="stiff">
        <contact contype="0" conaffinity="0"/>
      </flexcomp>
      <plugin instance="stiff"/>
    </body>
  </worldbody>
</mujoco>

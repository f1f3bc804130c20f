<!-- A 1 kg ball falls into a hammock of 40 g that is slung between two rails. -->
<mujoco model="hammock">
  <include file="stage.xml"/>
  <statistic center="0 0 .3" extent=".9"/>
  <extension>
    <plugin plugin="mjvbd.cloth">
      <instance name="canvas">
        <config key="density" value="0.25"/>
        <config key="stretch" value="300"/>
        <config key="bend" value="2e-6"/>
        <config key="damping" value="0.005"/>
        <config key="pin" value="0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 420 421 422 423
                                 424 425 426 427 428 429 430 431 432 433 434 435 436 437 438 439 440"/>
      </instance>
    </plugin>
  </extension>
  <asset>
    <texture name="stripes" type="2d" file="textures/towel.png"/>
    <material name="stripes" texture="stripes" specular=".05"/>
  </asset>
  <worldbody>
    <camera name="front" pos=".3 -.8 .6" xyaxes=".94 .35 0 -.13 .35 .93" fovy="36"/>
    <geom type="capsule" size=".008" fromto="-.209 -.22 .3 -.209 .22 .3" material="metal"/>
    <geom type="capsule" size=".008" fromto=".209 -.22 .3 .209 .22 .3" material="metal"/>
    <geom type="capsule" size=".008" fromto="-.209 -.22 0 -.209 -.22 .3" material="metal"/>
    <geom type="capsule" size=".008" fromto="-.209 .22 0 -.209 .22 .3" material="metal"/>
    <geom type="capsule" size=".008" fromto=".209 -.22 0 .209 -.22 .3" material="metal"/>
    <geom type="capsule" size=".008" fromto=".209 .22 0 .209 .22 .3" material="metal"/>
    <body name="hammock" pos="0 0 .3">
      <flexcomp name="hammock" type="grid" dim="2" count="21 21 1" spacing=".02 .02 .02"
                radius="0.001" rigid="true" material="stripes">
        <contact contype="0" conaffinity="0" friction="0.6"/>
      </flexcomp>
      <plugin instance="canvas"/>
    </body>
    <body name="ball" pos=".02 0 .42">
      <freejoint/>
      <geom size=".06" mass="1" rgba=".85 .3 .2 1"/>
    </body>
  </worldbody>
</mujoco>

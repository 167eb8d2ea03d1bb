<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <!-- The machine on which SimGrid replays the examples: four hosts on one switch.
       Change speed, bw or lat, and replay the same trace to see what they are worth. -->
  <cluster id="cluster" prefix="node" suffix="" radical="0-3" speed="1Gf"
           bw="125MBps" lat="10us" sharing_policy="SPLITDUPLEX"
           loopback_bw="1GBps" loopback_lat="1us"/>
</platform>

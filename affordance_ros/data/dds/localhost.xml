<?xml version="1.0" encoding="UTF-8"?>
<!-- subnet.xml kept on loopback, for ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST, whose nodes find each
     other by unicast, and Humble's ROS_LOCALHOST_ONLY, whose nodes use multicast. -->
<dds xmlns="http://www.eprosima.com">
  <profiles>
    <transport_descriptors>
      <transport_descriptor>
        <transport_id>udp</transport_id>
        <type>UDPv4</type>
        <receiveBufferSize>16777216</receiveBufferSize>
        <maxInitialPeersRange>32</maxInitialPeersRange>
        <interfaceWhiteList><address>127.0.0.1</address></interfaceWhiteList>
      </transport_descriptor>
    </transport_descriptors>
    <participant profile_name="affordance" is_default_profile="true">
      <rtps>
        <userTransports><transport_id>udp</transport_id></userTransports>
        <useBuiltinTransports>false</useBuiltinTransports>
        <builtin>
          <metatrafficUnicastLocatorList><locator/></metatrafficUnicastLocatorList>
          <metatrafficMulticastLocatorList>
            <locator><udpv4><address>239.255.0.1</address></udpv4></locator>
          </metatrafficMulticastLocatorList>
          <initialPeersList>
            <locator><udpv4><address>127.0.0.1</address></udpv4></locator>
          </initialPeersList>
        </builtin>
      </rtps>
    </participant>
  </profiles>
</dds>

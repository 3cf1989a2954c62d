<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS profile for a camera on another host. By default an image travels in 64 kB datagrams,
     each lost with any one of its 45 packets. With a datagram a packet, only that one is sent again. -->
<dds xmlns="http://www.eprosima.com">
  <profiles>
    <participant profile_name="lossy_link" is_default_profile="true">
      <rtps>
        <propertiesPolicy>
          <properties>
            <property><name>fastdds.max_message_size</name><value>1400</value></property>
          </properties>
        </propertiesPolicy>
      </rtps>
    </participant>
  </profiles>
</dds>

<?xml version="1.0" encoding="UTF-8"?>
<job-scheduling-data xmlns="http://www.quartz-scheduler.org/xml/JobSchedulingData" version="2.0">
  <processing-directives><overwrite-existing-data>true</overwrite-existing-data></processing-directives>
  <schedule>
    <job>
      <name>同步</name>
      <group>orders</group>
      <description><![CDATA[Paid]]> &amp; packed</description>
      <job-class>com.example.Bridge</job-class>
      <durability>true</durability>
      <recover>true</recover>
      <job-data-map>
        <entry><key>class</key><value>orderService</value></entry>
        <entry><key>method</key><value>sync</value></entry>
        <entry><key>arguments</key><value>east#&amp;500</value></entry>
        <entry><key>region</key><value>cn</value></entry>
      </job-data-map>
    </job>
    <trigger>
      <cron>
        <name>nightly</name>
        <job-name>同步</job-name>
        <job-group>orders</job-group>
        <priority>9</priority>
        <job-data-map><entry><key>arguments</key><value>west</value></entry></job-data-map>
        <misfire-instruction>MISFIRE_INSTRUCTION_DO_NOTHING</misfire-instruction>
        <cron-expression>0 30 2 * * ?</cron-expression>
        <time-zone>PST</time-zone>
      </cron>
    </trigger>
    <trigger>
      <simple>
        <name>poll</name>
        <job-name>report</job-name>
        <start-time>2027-01-01T08:00:00</start-time>
        <repeat-count>2</repeat-count>
        <repeat-interval>90000</repeat-interval>
      </simple>
    </trigger>
    <job>
      <name>report</name>
      <job-type>Shop.Jobs.Report, Shop, Version=1.0.0.0</job-type>
      <durable>false</durable>
    </job>
    <trigger>
      <calendar-interval>
        <name>report</name>
        <job-name>report</job-name>
        <start-time>2027-01-15T06:00:00.0Z</start-time>
        <end-time>2028-01-01T00:00:00+08:00</end-time>
        <misfire-instruction>IgnoreMisfirePolicy</misfire-instruction>
        <repeat-interval>2</repeat-interval>
        <repeat-interval-unit>Week</repeat-interval-unit>
      </calendar-interval>
    </trigger>
  </schedule>
</job-scheduling-data>

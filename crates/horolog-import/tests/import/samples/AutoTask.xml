<?xml version="1.0" encoding="UTF-8"?>
<ArrayOfAutoTask xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance">
  <AutoTask>
    <Name>日结</Name>
    <Cycle>2</Cycle>
    <Frequency>0</Frequency>
    <Exec_Date>0</Exec_Date>
    <RangeStart>6:30</RangeStart>
    <RangedEnd>8</RangedEnd>
    <LastExecTime>2026-11-29T06:30:02.1234567+08:00</LastExecTime>
    <ExecMethod><AssemblyName>Mill</AssemblyName><ClassName>Mill.Books</ClassName><MethodName>Close</MethodName></ExecMethod>
    <Status>0</Status>
  </AutoTask>
  <AutoTask>
    <Name>Gauges</Name>
    <Cycle>4</Cycle>
    <Frequency>4</Frequency>
    <LastExecTime>2026-11-30T09:07:31</LastExecTime>
    <ExecMethod>
      <ClassName>Mill.Gauges</ClassName>
      <MethodName>Read</MethodName>
      <Args><anyType xsi:type="xsd:string">north</anyType><anyType xsi:type="xsd:int">8</anyType></Args>
    </ExecMethod>
    <Status>1</Status>
  </AutoTask>
  <AutoTask>
    <Name>Wages</Name>
    <Cycle>1</Cycle>
    <Exec_Date>30</Exec_Date>
    <LastExecTime xsi:nil="true" />
    <ExecMethod><ClassName>Mill.Books</ClassName><MethodName>Pay</MethodName></ExecMethod>
  </AutoTask>
  <AutoTask>
    <Name>Outbox</Name>
    <Cycle>5</Cycle>
    <LastExecTime>0001-01-01T00:00:00</LastExecTime>
    <ExecMethod><ClassName>Mill.Mail</ClassName><MethodName>Flush</MethodName></ExecMethod>
  </AutoTask>
</ArrayOfAutoTask>

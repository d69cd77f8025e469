<?xml version="1.0" encoding="UTF-8"?>
<Jobs>
  <Job Id="7" Name="周报">
    <Dll><FileName>Desk.dll</FileName><TypeName>Desk.Reports</TypeName><ConstructArgs /><MethodName>Send</MethodName><Args>short</Args></Dll>
    <ExecutionTime Type="Weekly"><Day>Friday, Mon</Day><Time>17:00, 8:30</Time></ExecutionTime>
    <EmailAddress>a@example.com; b@example.com</EmailAddress>
  </Job>
  <Job Id="8" Name="Invoices">
    <Dll><TypeName>Desk.Invoices</TypeName><MethodName>Issue</MethodName></Dll>
    <ExecutionTime Type="Monthly"><Day>1,15</Day><Time>23:00</Time></ExecutionTime>
  </Job>
</Jobs>

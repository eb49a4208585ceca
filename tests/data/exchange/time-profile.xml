<?xml version="1.0"?>
<trace-query-result>
<node xpath='//trace-toc[1]/run[1]/data[1]/table[1]'><schema name="time-profile"><col><mnemonic>time</mnemonic></col></schema>
<row><sample-time id="1">1000000000</sample-time><thread id="2"><tid id="3">11</tid><process id="4" fmt="My App (7)"><pid id="5">7</pid></process></thread><process ref="4"/><thread-state id="6">Running</thread-state><weight id="7">1000000</weight><backtrace id="8"><frame id="9" name="Box&lt;int&amp;&gt;::get() const" addr="0x100000f10"><binary id="10" name="App" UUID="00AA-11" load-addr="0x100000000" path="/Applications/App"/><source line="12"><path id="11">/src/a&amp;b.cpp</path></source></frame><frame id="12" name="main" addr="0x100000e00"><binary ref="10"/></frame></backtrace></row>
<row><sample-time id="13">2000000000</sample-time><thread ref="2"/><process ref="4"/><thread-state ref="6"/><weight ref="7"/><backtrace ref="8"/></row>
<row><sample-time ref="13"/><thread id="14"><tid id="15">12</tid><process ref="4"/></thread><process ref="4"/><thread-state id="16">Blocked</thread-state><weight id="17">500000</weight><tagged-backtrace id="18"><backtrace id="19"><frame id="20" name="0x100000f80" addr="0x100000f80"><binary ref="10"/></frame><frame ref="12"/></backtrace><uint64 id="21">0</uint64></tagged-backtrace></row>
<row><sample-time id="22">3000000000</sample-time><thread id="23"><tid id="24">20</tid><process id="25" fmt="helper (8)"><pid id="26">8</pid></process></thread><process ref="25"/><thread-state ref="6"/><weight ref="7"/><sentinel/></row>
</node></trace-query-result>

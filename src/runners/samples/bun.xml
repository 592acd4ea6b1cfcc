<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="bun test" tests="3" assertions="0" failures="1" skipped="1" time="0.022958732">
  <testsuite name="sample.test.js" file="sample.test.js" tests="3" assertions="0" failures="1" skipped="1" time="0.00671908" timestamp="2026-12-26T16:48:03.547Z">
    <testsuite name="group" file="sample.test.js" line="1" tests="3" assertions="0" failures="1" skipped="1" time="0" timestamp="2026-12-26T16:48:03.547Z">
      <testcase name="passes" classname="group" time="0.000058" file="sample.test.js" line="1" assertions="0" />
      <testcase name="fails" classname="group" time="0.000255" file="sample.test.js" line="1" assertions="0">
        <failure type="Error" message="boom">Error: boom&#10;      at sample.test.js:1:93&#10;</failure>
      </testcase>
      <testcase name="skipped" classname="group" time="0" file="sample.test.js" line="1" assertions="0">
        <skipped />
      </testcase>
    </testsuite>
  </testsuite>
</testsuites>

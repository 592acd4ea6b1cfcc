<?xml version="1.0" encoding="UTF-8"?>
<testsuite xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="https://maven.apache.org/surefire/maven-surefire-plugin/xsd/surefire-test-report.xsd" name="SampleTest" time="0.051" tests="3" errors="0" skipped="1" failures="1">
  <testcase name="passes" classname="SampleTest" time="0.009"/>
  <testcase name="fails" classname="SampleTest" time="0.001">
    <failure message="boom" type="java.lang.AssertionError">java.lang.AssertionError: boom
	at SampleTest.fails(SampleTest.java:1)
</failure>
  </testcase>
  <testcase name="skipped" classname="SampleTest" time="0">
    <skipped/>
  </testcase>
</testsuite>

<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="0" failures="1" skipped="1" tests="3" time="0.071" timestamp="2026-12-26T16:48:04.534159+00:00"><testcase classname="test_sample.Group" name="test_fails" file="test_sample.py" line="3" time="0.001"><failure message="AssertionError: boom">self = &lt;test_sample.Group testMethod=test_fails&gt;

&gt;   def test_fails(self): self.fail("boom")
                          ^^^^^^^^^^^^^^^^^
E   AssertionError: boom

test_sample.py:4: AssertionError</failure></testcase><testcase classname="test_sample.Group" name="test_passes" file="test_sample.py" line="2" time="0.001" /><testcase classname="test_sample.Group" name="test_skipped" file="test_sample.py" line="4" time="0.001"><skipped type="pytest.skip" message="later">test_sample.py:5: later</skipped></testcase></testsuite></testsuites>
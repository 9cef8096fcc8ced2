def test_the_overview_links_a_judge_to_its_failing_turns(watch):
    watch.ingest([{"input": "Hi", "output": "Hello"}, {"input": "<b>Anyone?</b>", "output": ""}])
    assert "answered: 50.0%" in watch.http.get("/").text
    assert "&lt;b&gt;Anyone?" in watch.http.get("/turns?judge=answered&verdict=fail").text

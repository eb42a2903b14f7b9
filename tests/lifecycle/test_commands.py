def test_a_memory_is_tended_from_the_command_line(run):
    old = run("add", "I live in Porto", "--json", "--occurred-at", "2024-01-10")["id"]
    new = run("add", "I moved to Ghent", "--json", "--source", "agent", "--unresolved")["id"]
    assert run("add", "I moved to Ghent", "--title", "Home").startswith(f"Already known as {new}")

    (event,) = run("events", old, "--json")
    assert (event["reason"], "Ghent" in run("events")) == ("slot", True)
    assert run("undo", str(event["number"]), "--json")["superseded_at"] is None
    assert run("supersede", old, "--by", new, "--json")["superseded_by"] == new
    assert "2024-01-" in run("timeline", "porto")
    assert run("revive", old, "--json")["superseded_at"] is None
    assert run("invalidate", old, "--at", "2024-05-01", "--json")["superseded_at"] > "2024-04"
    assert run("resolve", new, "--json")["resolved"] is True
    assert run("pin", new, "--json")["pinned"] is True
    assert run("feedback", new, "helpful", "--json")["reinforcements"] == 2
    assert run("update", new, "--emotion", "-0.5", "1", "--json")["emotion"]["valence"] == -0.5
    assert "Strong 1, fading 0, faded 0" in run("overview")
    assert "Examined 2," in run("consolidate", "--dry-run")
    assert run("related", new, "--json") == []
    assert "event 99" in run("undo", "99", status=1)


def test_pruning_asks_first(run, monkeypatch):
    asked = []
    monkeypatch.setattr("click.confirm", lambda question, **_: asked.append(question) or True)
    run("add", "A passing remark", "--importance", "0.01", "--kind", "fact")

    assert "Would delete 1" in run("prune", "--dry-run")
    assert "Deleted 1" in run("prune")
    assert (len(asked), run("list", "--json")["items"]) == (1, [])

import shutil

import pytest

from evocant import Evocant


def readers(memory):
    return {each.text: ",".join(each.readers) for each in memory.list()}


@pytest.mark.parametrize("later", [".", "hr", "hr/sub", "hr/sub/new.md"])
def test_a_new_file_gets_its_folder_s_readers_however_it_is_reached(location, folder, later):
    with Evocant(location, embedder=None) as memory:
        memory.add(folder({"hr/a.md": "Old."}) / "hr", readers="hr")
        memory.add(folder({"hr/sub/new.md": "New."}) / later)
        assert readers(memory) == {"Old.": "hr", "New.": "hr"}


def test_the_nearest_folder_decides_unless_the_file_states_its_readers(plain, folder):
    root = folder({"all/hr/a.md": "Old."})
    plain.add(root / "all", readers="staff")
    plain.add(root / "all/hr", readers="hr")
    own = {"all/hr/own.md": "---\nreaders: ines\n---\nOwn."}
    plain.add(folder({"all/hr/b.md": "Pay.", "all/hr2/b.md": "Rota.", "b.md": "Menu."} | own))
    assert readers(plain) == {"Old.": "hr", "Pay.": "hr", "Rota.": "staff", "Menu.": "*", "Own.": "ines"}


def test_a_file_that_is_renamed_and_edited_stays_restricted(plain, folder):
    root = folder({"a.md": "Old."})
    plain.add(root, readers="hr")
    (root / "a.md").unlink()
    plain.add(folder({"b.md": "Edited."}), purge=True)
    assert readers(plain) == {"Edited.": "hr"}


def test_later_records_of_a_new_file_are_restricted_too(plain, folder):
    plain.add(folder({}), readers="hr")
    plain.add(folder({"t.csv": "text\nTea.\n"}))
    plain.add(folder({"t.csv": "text\nTea.\nMilk.\n"}))
    assert readers(plain) == {"Tea.": "hr", "Milk.": "hr"}


def test_a_star_opens_a_file_or_a_folder(plain, folder):
    root = folder({"a.md": "A."})
    plain.add(root, readers="hr")
    plain.add(folder({"b.md": "B."}) / "b.md", readers="*")
    plain.add(folder({"b.md": "B2.", "c.md": "C."}))
    assert readers(plain) == {"A.": "hr", "B2.": "*", "C.": "hr"}
    plain.add(root, readers="*")
    plain.add(folder({"d.md": "D."}))
    assert readers(plain) == dict.fromkeys(("A.", "B2.", "C.", "D."), "*")


def test_an_opened_folder_is_open_until_one_above_is_restricted_again(plain, folder):
    root = folder({"sub/a.md": "A."})
    plain.add(root, readers="hr")
    plain.add(root / "sub", readers="*")
    plain.add(folder({"sub/b.md": "B."}))
    assert readers(plain) == {"A.": "*", "B.": "*"}
    plain.add(root, readers="hr")
    plain.add(folder({"sub/c.md": "C."}))
    assert set(readers(plain).values()) == {"hr"}


@pytest.mark.parametrize("later", [".", "people"])
def test_a_moved_folder_keeps_its_readers(plain, folder, later):
    root = folder({"hr/sub/a.md": "Old."})
    plain.add(root / "hr", readers="hr")
    if later == ".":
        plain.add(root)
    shutil.move(root / "hr", root / "people")
    plain.add(folder({"people/b.md": "New."}) / later)
    plain.add(folder({"c.md": "Menu."}))
    assert readers(plain) == {"Old.": "hr", "New.": "hr", "Menu.": "*"}


def test_an_interrupted_add_resumes_with_its_readers(plain, folder):
    def interrupt(stage, done, total):
        if done > 1000:
            raise KeyboardInterrupt

    root = folder({"t.csv": "id,text\n" + "".join(f"{number},Row\n" for number in range(2001))})
    with pytest.raises(KeyboardInterrupt):
        plain.add(root, readers="hr", progress=interrupt)
    plain.add(root)
    assert plain.get("2000").readers == ("hr",)


def test_a_new_slack_archive_is_restricted_and_its_private_channels_are_not_widened(plain, folder, tmp_path):
    export = {
        "users.json": [{"id": "U1", "name": "ines"}],
        "channels.json": [{"id": "C1", "name": "general"}],
        "groups.json": [{"id": "G1", "name": "board", "members": ["U1"]}],
        "general/2026-03-02.json": [{"ts": "1772400000.1", "user": "U1", "text": "Hello."}],
        "board/2026-03-02.json": [{"ts": "1772400000.2", "user": "U1", "text": "Secret."}],
    }
    root = folder({})
    plain.add(root, readers="staff")
    shutil.make_archive(str(root / "slack"), "zip", folder(export, "export"))
    plain.add(root)
    assert readers(plain) == {"Hello.": "staff", "Secret.": "ines"}


def test_a_folder_s_readers_outlive_its_memories_but_its_name_does_not(tmp_path, folder):
    with Evocant(tmp_path / "s.db", embedder=None) as memory:
        memory.add(folder({"a.md": "Old."}, "layoffs"), readers="hr")
        memory.forget("a.md")
    assert b"layoffs" not in (tmp_path / "s.db").read_bytes()
    with Evocant(tmp_path / "s.db", embedder=None) as memory:
        memory.add(tmp_path / "layoffs")
        assert readers(memory) == {"Old.": "hr"}


def test_a_file_that_moves_in_or_takes_a_missing_file_s_name_is_restricted(plain, folder):
    root = folder({"t.csv": "text\nTea.\n", "hr/a.md": "Old."})
    plain.add(root)
    (root / "hr/a.md").unlink()
    plain.add(root / "hr", readers="hr")
    (root / "t.csv").rename(root / "hr/t.csv")
    plain.add(root)
    plain.add(folder({"hr/a.md": "New."}))
    assert readers(plain) == {"Tea.": "hr", "New.": "hr"}


def test_emptying_a_restricted_folder_into_another_does_not_restrict_that_one(plain, folder):
    root = folder({"a.md": "Menu.", "hr/b.md": "Pay."})
    plain.add(root / "hr", readers="hr")
    plain.add(root)
    (root / "hr/b.md").rename(root / "b.md")
    (root / "hr").rmdir()
    plain.add(root)
    assert readers(plain) == {"Menu.": "*", "Pay.": "hr"}

"""What the command line says to input that is nearly right."""

import pytest

from evocant.analysis.embedders import MiniLM
from evocant.model import ModelUnavailableError


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["recall", "why", "so", "late"], "Put quotes"),
        (["--store=a.db", "status"], "after the command's name"),
        (["search", "kiln"], "evocant recall"),
        (["recall"], "Missing argument"),
        (["recall", "kiln", "--limit", "many"], "--limit"),
    ],
)
def test_bad_usage_says_what_to_type(cli, words, said):
    ran = cli(*words)
    assert ran.code == 2 and said in ran.err


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["remember", "Pay.", "--readers", "hr,board"], "'hr,board' as one name"),
        (["list", "--reader", "hr,board"], "'hr,board' as one name"),
        (["token", "create", "--reader", "hr,board"], "'hr,board' as one name"),
        (["remember", "Gas.", "--link", "Supercedes=kiln-1"], "Did you mean 'supersedes'?"),
        (["remember", "Gas.", "--link", "supersedes=kiln-2"], "no memory 'kiln-2' yet"),
        (["link", "kiln-1", "contradict", "later"], "Did you mean 'contradicts'?"),
        (["forget", "kiln"], "no memory 'kiln'. Did you mean 'kiln-1'?"),
        (["forget", "oven", "kiln-1", "stove"], "Also absent: 'stove'."),
        (["unlink", "oven"], "no memory 'oven'"),
        (["recall", "kiln", "--namespace", "defualt"], "is empty. Others: 'default'"),
        (["list", "--namespace", "defualt"], "is empty. Others: 'default'"),
        (["forget", "kiln-1", "--store", "typo.db"], "no store at typo.db"),
    ],
)
def test_a_likely_slip_is_carried_out_with_a_warning(cli, words, said):
    cli("remember", "We fire at night.", "--id", "kiln-1")
    ran = cli(*words)
    assert ran.code == 0 and said in ran.err


def test_right_input_gets_no_warning(cli):
    assert not cli("remember", "We fire at night.", "--id", "a").err
    assert not cli("remember", "We fire by day.", "--link", "Supersedes=a", "--link", "causes=a").err
    assert not cli("recall", "fire").err + cli("forget", "a").err


def test_warnings_tell_a_reader_nothing_that_is_hidden(cli):
    cli("remember", "Salaries.", "--id", "pay-2026", "--readers", "hr")
    assert "pay-2026" not in cli("show", "pay", "--reader", "bob").err
    assert "default" not in cli("list", "--namespace", "other", "--reader", "bob").err


def test_show_tells_a_later_memory_from_an_absent_one(cli):
    cli("remember", "We fire at night.", "--id", "a", "--at", "2026-01-01")
    assert "after --as-of" in cli("show", "a", "--as-of", "2025-01-01").err


def test_a_mistyped_store_does_not_overwrite_an_export(cli, tmp_path):
    cli("remember", "We fire at night.")
    cli("export", "all.jsonl")
    assert cli("export", "all.jsonl", "--store", "typo.db").code == cli("export", "-").code == 1
    assert "at night" in (tmp_path / "all.jsonl").read_text() and not (tmp_path / "-").exists()


def test_add_names_flags_and_not_keywords(cli, tmp_path):
    (tmp_path / "price.txt").write_bytes("Clay costs £9.".encode("cp1252"))
    (tmp_path / "kiln.cfg").write_text("heat=9")
    assert "--encoding" in cli("add", "price.txt").err
    assert "--format" in cli("add", "kiln.cfg").err


def test_a_leaked_token_is_revoked_by_its_secret(cli):
    token = cli("token", "create", "--reader", "ann", "--json").json
    assert cli("token", "revoke", token["secret"], "--json").json == {"revoked": token["id"]}
    again = cli("token", "revoke", token["secret"])
    assert again.code == 1 and token["secret"] not in again.err


def test_help_shows_no_value_for_a_flag(cli):
    assert "<bool>" not in cli("remember", "--help").out


def test_metadata_that_only_looks_like_a_number_stays_as_typed(cli):
    typed = {"version": "1.10", "commit": "12e34", "zip": "01234", "reading": "NaN", "price": 1.5, "count": 3}
    cli("remember", "Released.", "--id", "a", *(f"--metadata={key}={value}" for key, value in typed.items()))
    assert [each["metadata"] for each in cli("list", "--where", "metadata.version=1.10", "--json").json] == [typed]


def test_list_tells_the_turns_of_a_thread_apart(cli):
    cli("remember", "Try cobalt.", "--title", "Glazes", "--thread", "chat")
    assert "Glazes: Try cobalt." in cli("list").out


def test_a_recall_says_when_it_had_to_go_without_the_model(cli, monkeypatch):
    def fail(*_):
        raise ModelUnavailableError("The download failed.")

    cli("remember", "The ferry leaves at nine.", "--embedder", "default")
    monkeypatch.setattr(MiniLM, "embed_cue", fail)
    ran = cli("recall", "ferry", "--embedder", "default")
    assert "at nine" in ran.out and "The download failed." in ran.err

import gzip
import json
import shutil
import subprocess
import zipfile
from email.message import EmailMessage

import pytest


def said(found):
    return [(memory.author, memory.text) for memory in sorted(found.values(), key=lambda m: (m.at or 0, m.id))]


def test_chat_messages_are_turns_and_a_second_yes_is_kept(read):
    parts = [{"type": "text", "text": "Sure?"}, {"type": "image_url", "image_url": {"url": "x"}}]
    messages = [("system", "Be brief."), ("user", "yes"), ("assistant", parts), ("assistant", None), ("user", "yes")]
    found = read({"c.json": [{"role": role, "content": content} for role, content in messages]})
    assert said(found) == [("user", "yes"), ("assistant", "Sure?"), ("user", "yes")]
    assert {memory.thread for memory in found.values()} == {"c.json"}


def test_each_line_of_conversations_is_its_own_thread(read):
    found = read({"c.jsonl": [{"messages": [{"role": "user", "content": text}]} for text in "ab"]})
    assert len({memory.thread for memory in found.values()}) == 2


def test_a_turn_keeps_its_author_and_its_readers(read):
    (turn,) = read({"c.json": [{"role": "user", "content": "Hush", "author": "Ines", "readers": ["ines"]}]}).values()
    assert (turn.author, turn.readers) == ("Ines", ("ines",))


@pytest.mark.parametrize("packed", [False, True])
def test_a_claude_export_gives_its_turns(plain, folder, tmp_path, packed):
    parts = [{"type": "thinking", "thinking": "Green tea."}, {"type": "text", "text": "Eighty."}]
    turns = [{"sender": "human", "text": "How hot?", "content": []}, {"sender": "assistant", "content": parts}]
    root = folder({"conversations.json": [{"uuid": "c1", "name": "Tea", "summary": "On tea", "chat_messages": turns}]})
    plain.add(shutil.make_archive(tmp_path / "export", "zip", root) if packed else root)
    assert [(memory.title, memory.text) for memory in plain.list()] == [("Tea", "How hot?"), ("Tea", "Eighty.")]


def node(parent, role, text, at):
    return {"parent": parent, "message": {"author": {"role": role}, "content": {"parts": [text]}, "create_time": at}}


CHATGPT = {
    "id": "c1",
    "title": "Tea",
    "create_time": 1772409600.0,
    "current_node": "kept",
    "mapping": {
        "kept": node("tool", "assistant", "Eighty degrees.\ue200cite\ue202turn0search0\ue201", 1772409603),
        "root": {"parent": None, "message": None},
        "question": node("root", "user", "How hot?", 1772409601),
        "tool": node("question", "tool", "Results", 1772409602),
        "regenerated": node("question", "assistant", "Boiling.", 1772409602),
    },
}


@pytest.mark.parametrize("packed", [False, True])
def test_chatgpt_gives_the_branch_that_the_user_kept(plain, folder, tmp_path, packed):
    root = folder({"conversations.json": [CHATGPT]})
    plain.add(shutil.make_archive(tmp_path / "export", "zip", root) if packed else root)
    assert said(dict(enumerate(plain.list()))) == [("user", "How hot?"), ("assistant", "Eighty degrees.")]


SLACK = {
    "users.json": [{"id": "U1", "name": "ines", "real_name": "Ines Ray"}, {"id": "U2", "name": "colm"}],
    "channels.json": [{"id": "C1", "name": "ops", "purpose": {"value": "Ops"}}],
    "dms.json": [{"id": "D1", "members": ["U1", "U2"]}],
    "ops/2026-03-02.json": [
        {"ts": "1772409600.1", "user": "U2", "subtype": "channel_join", "text": "<@U2> has joined"},
        {"ts": "1772409601.1", "user": "U1", "text": "<@U2> a &lt; b in <#C1>", "thread_ts": "1772409601.1"},
    ],
    "ops/2026-03-03.json": [{"ts": "1772496000.1", "user": "U2", "text": "Fixed", "thread_ts": "1772409601.1"}],
    "D1/2026-03-04.json": [{"ts": "1772582400.1", "user": "U1", "text": "Between us"}],
}


@pytest.mark.parametrize("packed", [False, True])
def test_slack_has_names_and_threads_and_private_talk_stays_private(plain, folder, tmp_path, packed):
    root = folder(SLACK)
    assert not plain.add(shutil.make_archive(tmp_path / "export", "zip", root) if packed else root).failed
    public = plain.scoped(reader="guest").list()
    assert [(m.author, m.text) for m in public] == [("Ines Ray", "@colm a < b in #ops"), ("colm", "Fixed")]
    assert public[0].thread == public[1].thread
    assert len(plain.scoped(reader="colm")) == 3


PRIVATE = SLACK | {"groups.json": [{"id": "G1", "name": "café", "members": ["U1"]}]}
SECRET = [{"ts": "1772409700.1", "user": "U1", "text": "Hush"}]


def test_a_private_channel_stays_private_when_a_mac_decomposes_its_name(read):
    assert read(PRIVATE | {"cafe\u0301/2026-03-02.json": SECRET})["slack:G1:1772409700.1"].readers == ("ines",)


def test_a_private_channel_stays_private_in_a_zip_whose_names_are_not_flagged_as_utf8(plain, tmp_path):
    path = tmp_path / "export.zip"
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (PRIVATE | {"caf??/2026-03-02.json": SECRET}).items():
            archive.writestr(name, json.dumps(content))
    path.write_bytes(path.read_bytes().replace(b"caf??", "café".encode()))
    plain.add(path)
    assert plain.get("slack:G1:1772409700.1").readers == ("ines",)


def test_a_channel_that_may_be_private_or_a_damaged_day_is_all_that_is_left_out(plain, folder, tmp_path):
    root = folder(PRIVATE | {"cafe/2026-03-02.json": SECRET, "ops/2026-03-01.json": "[{"})
    failed = plain.add(shutil.make_archive(tmp_path / "export", "zip", root)).failed["export.zip"]
    assert "may be private" in failed and "ops/2026-03-01.json" in failed and len(plain) == 3


def test_what_a_slack_app_says_in_blocks_and_attachments_is_kept(read):
    blocks = [{"type": "section", "text": {"type": "mrkdwn", "text": "Deployed"}}, {"type": "divider"}]
    attachments = [{"title": "Disk full", "fields": [{"title": "Host", "value": "db1"}], "fallback": "Alert"}]
    message = {"ts": "1772409700.1", "text": "", "blocks": blocks, "attachments": attachments}
    found = read(SLACK | {"ops/2026-03-05.json": [message]})
    assert found["slack:C1:1772409700.1"].text == "Deployed\nDisk full\nHost: db1"


MBOX = """\
From ines Mon Mar  2 09:00:00 2026
From: =?utf-8?q?In=C3=A9s?= <ines@example.org>
To: colm@example.org
Subject: Kettle
Date: Mon, 2 Mar 2026 09:00:00 +0100
Message-ID: <1@example.org>
Content-Type: text/html; charset=iso-8859-1
Content-Transfer-Encoding: quoted-printable

<p>The caf=E9 kettle leaks.</p>

From colm Mon Mar  2 10:00:00 2026
From: "Fay, Colm" <colm@example.org>
Subject: Re: Kettle
Date: Mon, 2 Mar 2026 10:00:00 +0000
Message-ID: <2@example.org>
In-Reply-To: <1@example.org>

>From now on use the urn.

On Monday, Ines wrote:
> The kettle leaks.
"""


def test_mail_is_decoded_threaded_and_not_repeated_by_its_quotes(read):
    found = read({"list.mbox": MBOX})
    assert said(found) == [("Inés", "The café kettle leaks."), ("Fay, Colm", "From now on use the urn.")]
    first, reply = found.values()
    assert (first.at.hour, reply.title, reply.thread, reply.links[0].target) == (8, "Kettle", first.thread, first.id)


@pytest.mark.parametrize(
    "separator", ["From - Mon Mar  2 09:00:00 2026", "From 17@xxx Mon Mar 02 09:00:00 +0000 2026", "From "]
)
def test_only_a_separator_line_ends_a_message(read, separator):
    body = "Hello.\n\nFrom Monday at 10:00 it is tea.\nNote: green"
    box = "".join(f"{separator}\nMessage-ID: <{number}>\n\n{body}\n\n" for number in (1, 2))
    found = read({"a.mbox.gz": gzip.compress(box.replace("\n", "\r\n").encode("utf-8-sig"))})
    assert [memory.text for memory in found.values()] == [body, body]


def test_a_forward_keeps_what_it_forwards(read):
    mail = (
        "From: Ines at Acme <i@example.org>\nSubject: FW: Plan\nReferences: <1>\n\nSee\n-----Original Message-----\nTea"
    )
    assert said(read({"a.eml": mail})) == [("Ines at Acme", "See\n-----Original Message-----\nTea")]


def test_all_the_text_shown_in_line_is_kept(read):
    mail = EmailMessage()
    mail.set_content("")
    mail.add_alternative("<p>Before", subtype="html")
    mail.add_attachment(b"picture", "image", "png", disposition="inline")
    mail.add_attachment("After", disposition="inline")
    mail.add_attachment("Attached", filename="a.txt")
    assert said(read({"a.eml": mail.as_bytes()})) == [(None, "Before\n\nAfter")]


@pytest.mark.parametrize(("encoding", "label"), [("cp1252", "iso-8859-1"), ("utf-8-sig", "utf-8")])
def test_raw_bytes_in_headers_and_a_loose_charset_are_decoded(read, encoding, label):
    mail = f"From: Inés <i@example.org>\nContent-Type: text/plain; charset={label}\n\nIt’s hot"
    assert said(read({"a.eml": mail.encode(encoding)})) == [("Inés", "It’s hot")]


def test_a_repository_gives_its_commits_with_issues_files_and_reverts(plain, folder):
    def git(*arguments):
        identity = ["-c", "user.name=Ines", "-c", "user.email=i@example.org", "-c", "commit.gpgsign=false"]
        subprocess.run(["git", *identity, *arguments], cwd=root, check=True, capture_output=True)

    root = folder({"README.md": "Tea."})
    git("init")
    assert plain.add(root).added == ["README.md"]
    git("add", ".")
    git("commit", "-m", "Start on #12")
    git("commit", "--allow-empty", "-m", "Touch nothing")
    folder({"pool.py": "SIZE = 5"})
    git("add", ".")
    git("commit", "-m", "Shrink the pool", "-m", "Fixes #12")
    assert plain.add(root, git=False).added == []
    assert plain.add(root).memories == 3
    git("revert", "--no-edit", "HEAD")
    assert plain.add(root).memories == 1
    commits = {memory.title: memory for memory in plain.list({"kind": "commit"})}
    start, shrink, revert = (
        commits[title] for title in ("Start on #12", "Shrink the pool", 'Revert "Shrink the pool"')
    )
    assert (shrink.author, shrink.tags, shrink.metadata["files"]) == ("Ines", ("#12",), ["pool.py"])
    assert [(link.relation, link.target) for link in revert.links] == [("supersedes", shrink.id)]
    assert [link.target for link in (*shrink.links, *start.links)] == [start.id, "README.md"]

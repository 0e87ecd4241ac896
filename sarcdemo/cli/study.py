"""The `sarcdemo study` commands."""

import os
from pathlib import Path
from typing import Annotated, Any

import typer

from sarcdemo.cli import reading
from sarcdemo.cli.output import AsJson, note, percent, print_json, print_table
from sarcdemo.data.read_options import DEFAULTS, ReadOptions
from sarcdemo.errors import InputError, SarcdemoError

commands = typer.Typer(help="Run a paid annotation study from one link.", no_args_is_help=True)

LOCAL_ADDRESS = "http://127.0.0.1:7860"
NOTHING = "none"  # in place of an option's value, to remove it
People = Annotated[list[str], typer.Argument(metavar="PERSON...", help="Pseudonyms, or ids on the platform.")]
GoldFile = Annotated[Path | None, typer.Argument(help="A table of posts with their right labels.")]
Clear = Annotated[bool, typer.Option("--clear", help="Remove them all, instead of reading a file.")]


def register(app: typer.Typer) -> None:
    app.add_typer(commands, name="study")


@commands.command("change", help="Change the study. What you leave out stays as it is.")
@commands.command("create", help="Create the study, on the posts in the review queue.")
def create_or_change(
    context: typer.Context,
    consent: Annotated[Path | None, typer.Option(help="A text file with what participants agree to.")] = None,
    guidelines: Annotated[Path | None, typer.Option(help="A text file that says how to label.")] = None,
    title: Annotated[str | None, typer.Option(help="The heading that participants see.")] = None,
    posts: Annotated[int | None, typer.Option(help="Posts for each person, beside the checks; at first 20.")] = None,
    checks: Annotated[int | None, typer.Option(help="Attention checks for each person; at first 3.")] = None,
    places: Annotated[int | None, typer.Option(help="People to admit; at first 0, for all the queue needs.")] = None,
    ask: Annotated[
        list[str] | None, typer.Option(metavar="rating|reason|rewording|none", help="A further question. Repeatable.")
    ] = None,
    code: Annotated[str | None, typer.Option(help="The completion code; at first a random one.")] = None,
    return_url: Annotated[str | None, typer.Option(help="Where people go when they finish, or `none`.")] = None,
    seed: Annotated[int | None, typer.Option(help="The seed of each person's order; at first 0.")] = None,
) -> None:
    from sarcdemo.annotation import queue
    from sarcdemo.annotation.checks import check_words
    from sarcdemo.annotation.study import planning

    if context.info_name == "change":
        planning.require()
    elif planning.find():
        raise InputError("This home has a study already. Use `sarcdemo study change`, or another SARCDEMO_HOME.")
    elif not consent:
        raise InputError("A study needs a consent text. Put it in a text file, and name that with --consent.")
    instructions = guidelines and check_words("guidelines text", _text_in(guidelines), queue.MAX_GUIDELINE_CHARACTERS)
    given = {
        "consent": consent and _text_in(consent),
        "title": title,
        "posts_per_person": posts,
        "checks_per_person": checks,
        "places": places,
        "questions": ask and tuple(each for each in ask if each != NOTHING),
        "completion_code": code,
        "return_url": "" if return_url == NOTHING else return_url,
        "seed": seed,
    }
    planning.save(**{name: value for name, value in given.items() if value is not None})
    if instructions:
        queue.set_study(instructions, queue.study().votes_per_post)
    status()
    note("`sarcdemo study link` gives the link to hand out.")


def _text_in(path: Path) -> str:
    from sarcdemo.data.tables.source import Source, find_encoding, with_encoding

    source = Source(path.expanduser())
    try:
        with with_encoding(source, find_encoding(source)).open_text() as file:
            if text := file.read().strip():
                return text
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except (InputError, UnicodeError):
        raise InputError(f"{path} is not plain text. Save it as a UTF-8 text file.") from None
    except StopIteration:  # it has no bytes to tell an encoding by
        pass
    raise InputError(f"{path} is empty. Write the text in it.")


@commands.command()
@reading.options(reading.VOTES)
def checks(file: GoldFile = None, clear: Clear = False, read: ReadOptions = DEFAULTS) -> None:
    """Set the attention checks: posts with a clear answer, which are mixed in unmarked."""
    _set_gold("checks", file, clear, read)


@commands.command()
@reading.options(reading.VOTES)
def practice(file: GoldFile = None, clear: Clear = False, read: ReadOptions = DEFAULTS) -> None:
    """Set the practice posts. Their feedback quotes the column `explanation`, if there is one."""
    _set_gold("practice", file, clear, read)


def _set_gold(role: Any, file: Path | None, clear: bool, read: ReadOptions) -> None:
    from sarcdemo.annotation.study import gold

    if bool(file) == clear:
        raise InputError("Give either a file or --clear.")
    loaded = gold.load_file(role, file, read) if file else gold.clear(role)
    for line in loaded.notes:
        note(line)
    print(loaded.summary())


@commands.command()
def link(
    address: Annotated[str | None, typer.Option(help="Where participants reach the page, with https://.")] = None,
) -> None:
    """Print the links to hand out, and the completion code."""
    from sarcdemo.annotation.study import planning, platforms

    design = planning.require()
    space = os.environ.get("SPACE_HOST")
    address = address or (f"https://{space}" if space else LOCAL_ADDRESS)
    if not planning.is_web_address(address):
        raise InputError("--address must be a whole web address, such as https://study.example.org.")
    for whom, url in platforms.links(design, address).items():
        print(f"{whom}: {url}")
    print(f"Preview, once you are signed in as the owner: {platforms.preview_link(design, address)}")
    print(f"Completion code, which must be the same on the platform: {design.completion_code}")
    if not address.startswith("https://"):
        note(f"{platforms.NEEDS_HTTPS} Give it with --address.")


@commands.command()
def status() -> None:
    """Say whether the study is open, and how many people it still needs."""
    from sarcdemo.annotation.study import planning

    overview = planning.overview(planning.require())
    print("\n".join(overview.lines()))
    for warning in overview.warnings():
        note(warning)


@commands.command()
def people(as_json: AsJson = False) -> None:
    """List each participant's checks, time per post and agreement, with the doubtful ones first."""
    from sarcdemo.annotation.study import people, planning

    planning.require()
    records = [each.record() for each in people.reports()]
    if as_json:
        print_json(records)
    elif not records:
        print("Nobody has started yet.")
    else:
        headings = ["Person", "Status", "Votes", "Posts", "Checks passed", "Seconds a post", "Agreement", "Concerns"]
        print_table(headings, map(_cells, records))


def _cells(person: dict[str, Any]) -> list[object]:
    return [
        person["id"],
        person["status"],
        "set aside" if person["set_aside"] else "counted" if person["counted"] else "not counted",
        "{posts} of {posts_assigned}".format(**person),
        "{checks_passed} of {checks_answered}".format(**person),
        person["seconds_per_post"],
        percent(person["agreement"]),
        ", ".join(person["concerns"]),
    ]


@commands.command("set-aside")
def set_aside(persons: People) -> None:
    """Take people's votes out of the results, and return their posts to the queue. `restore` undoes it."""
    from sarcdemo.annotation.study import people

    print("\n".join(people.decide(persons, "set aside")))


@commands.command()
def restore(
    persons: People,
    unfinished: Annotated[bool, typer.Option("--unfinished", help="Count them even if they did not finish.")] = False,
) -> None:
    """Count the votes of people who were set aside."""
    from sarcdemo.annotation.study import people

    print("\n".join(people.decide(persons, "counted" if unfinished else "restored")))


@commands.command("pay-sheet")
def pay_sheet(out: Annotated[Path, typer.Argument(help="A .csv, .tsv, .xlsx, .jsonl or .parquet file.")]) -> None:
    """Write who finished, how long they took and which checks they passed, with their real ids."""
    from sarcdemo.annotation.study import pay_sheet, planning

    rows = pay_sheet.write(out)
    note(f"Wrote {planning.counted(rows, 'participant')} to {out}. It holds their real ids, so keep it to yourself.")


@commands.command()
def methods() -> None:
    """Print a paragraph with the study's counts and agreement, for a paper."""
    from sarcdemo.annotation.study import methods, people, planning

    planning.require()
    if not (paragraph := methods.paragraph(people.reports())):
        raise SarcdemoError("Nobody's votes count yet, so there is nothing to describe. Wait for someone to finish.")
    print(paragraph)


@commands.command()
def close() -> None:
    """Admit nobody else. People who have started can still finish."""
    from sarcdemo.annotation.study import planning

    print(planning.set_open(False))


@commands.command("open")
def reopen() -> None:
    """Admit people again, after `close`."""
    from sarcdemo.annotation.study import planning

    print(planning.set_open(True))

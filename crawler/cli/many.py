"""`--all`: the same command for each settings file in a folder."""

import json
import signal
import sys
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from crawler.cli.app import Flags, worst
from crawler.cli.children import Children, Ended
from crawler.cli.locate import refused_settings, settings_for
from crawler.cli.output import print_json, say, tell
from crawler.config import Settings
from crawler.config.load import assignment
from crawler.core.records import RunKind
from crawler.core.summary import Summary
from crawler.core.text import count
from crawler.errors import UsageError, signal_of
from crawler.jobs.sites import clashes, settings_files
from crawler.jobs.supervise import record_refusal
from crawler.notify import Occasion, channels, tell_of_kill, tell_of_refusal

_MEANINGS = {1: "failed", 2: "refused", 3: "held", 4: "with findings", 5: "locked"}


def refuse_for_many(given: Mapping[str, object], flags: Flags) -> None:
    of_one_site = {**given, "--out": flags.out, "--state": flags.state, "--public-url": flags.public_url}
    for name, value in of_one_site.items():
        if value:
            raise UsageError(f"{name} is for one site, so it cannot go with --all.")


def run_all(occasion: Occasion, folder: Path, at_once: int, flags: Flags, options: Mapping[str, object]) -> int:
    """`options` are the command's own flags. Files given with -c lie under each site's own."""
    for text in flags.set or ():
        assignment(text)  # a bad one is no site's fault
    files = _site_files(folder, flags.config or [])
    site_flags = {file: replace(flags, config=[*(flags.config or ()), file]) for file in files}
    sites, refusals = _check(site_flags, occasion)
    command = "audit" if occasion is Occasion.AUDIT else "run"
    arguments = {file: [command, *_arguments(site_flags[file], options)] for file in sites}
    results: dict[Path, Ended] = {}

    def note(ended: Ended) -> None:
        if ended.code < 0:
            ended = _speak_for(ended, sites[ended.file], occasion)
        results[ended.file] = ended
        _show(ended, flags)

    for refusal in refusals:
        note(refusal)
    children = Children(arguments, at_once)
    stopped_code = None
    try:
        children.start()
        for ended in children.endings():
            note(ended)
    except KeyboardInterrupt as interruption:
        stopped_code = 128 + signal_of(interruption)
        children.stop()
        for ended in children.endings():
            note(ended)
        for file in files:
            if file not in results:
                note(Ended(file, stopped_code, errors="nightmap: Interrupted before its turn."))
    finally:
        children.stop()
    _close([results[file] for file in files], flags)
    return stopped_code or worst(ended.code for ended in results.values())


def _site_files(folder: Path, shared: list[Path]) -> list[Path]:
    shared_paths = {path.resolve() for path in shared}
    files = [file for file in settings_files(folder) if file.resolve() not in shared_paths]
    if not files:
        raise UsageError(f"--all: there is no site's .toml file in {folder.absolute()}.", "Name their folder.")
    return files


def _check(site_flags: Mapping[Path, Flags], occasion: Occasion) -> tuple[dict[Path, Settings], list[Ended]]:
    """The sites that can run, and the refusals of the others. One bad file does not stop the rest."""
    sites, refusals = {}, []
    for file, flags in site_flags.items():
        try:
            sites[file] = _settings_of_site(flags)
        except UsageError as error:
            refusals.append(_refusal(file, refused_settings(flags), occasion, error))
    for file, clash in clashes(sites, publishes=occasion is not Occasion.AUDIT).items():
        refusals.append(_refusal(file, sites.pop(file), occasion, UsageError(clash)))
    return sites, refusals


def _settings_of_site(flags: Flags) -> Settings:
    settings = settings_for(flags)
    if not settings.site.url:
        raise UsageError("It names no site.", "If it holds defaults, give it with -c.")
    channels.check(settings.notify)
    return settings


def _refusal(file: Path, settings: Settings, occasion: Occasion, error: UsageError) -> Ended:
    if occasion is not Occasion.DRY_RUN:
        record_refusal(settings, RunKind.AUDIT if occasion is Occasion.AUDIT else RunKind.RUN, error)
    problems = tell_of_refusal(settings, occasion, file, str(error))
    return _with_errors(Ended(file, error.exit_code), [str(error), *problems])


def _speak_for(killed: Ended, settings: Settings, occasion: Occasion) -> Ended:
    name = {known.value: known.name for known in signal.Signals}.get(-killed.code, f"Signal {-killed.code}")
    reason = f"{name} killed it."
    if -killed.code == signal.SIGKILL:
        reason += " The machine may have run out of memory."
    told = _with_errors(killed, [reason, *tell_of_kill(settings, occasion, reason)])
    return told._replace(code=128 - killed.code)


def _with_errors(ended: Ended, errors: list[str]) -> Ended:
    return ended._replace(errors=ended.errors + "".join(f"nightmap: {error}\n" for error in errors))


def _arguments(flags: Flags, options: Mapping[str, object]) -> list[str]:
    shared = {"--no-external": flags.no_external, "--json": flags.json, "-q": flags.quiet, "-v": flags.verbose}
    arguments = [f"--config={file}" for file in flags.config or ()]
    arguments += [f"--set={assignment}" for assignment in flags.set or ()]
    for name, value in {**shared, **options}.items():
        if value:
            arguments.append(name if value is True else f"{name}={value}")
    return arguments


def _show(ended: Ended, flags: Flags) -> None:
    """A site's lines stay together, and its errors name its file."""
    if ended.output and not flags.json:
        say(ended.output)
        sys.stdout.flush()
    for line in ended.errors.splitlines():
        tell(f"{ended.file.name}: {line.removeprefix('nightmap: ')}")


def _close(results: list[Ended], flags: Flags) -> None:
    if flags.json:
        print_json([{"config": str(ended.file), "exit_code": ended.code, **_summary(ended)} for ended in results])
        return
    troubled = [f"{ended.file.name} {_MEANINGS.get(ended.code, 'interrupted')}" for ended in results if ended.code]
    if troubled:
        say(f"{len(troubled):,} of {count(len(results), 'site')} to look at: {', '.join(troubled)}.")
    elif not flags.quiet:
        say(f"{count(len(results), 'site')} done.")


def _summary(ended: Ended) -> dict[str, object]:
    try:
        return dict(json.loads(ended.output))
    except ValueError:  # it did not run, or was killed
        return Summary(reasons=[line.removeprefix("nightmap: ") for line in ended.errors.splitlines()]).as_dict()

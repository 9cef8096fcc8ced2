"""Listing the judges, and exporting them for the gate."""

from pathlib import Path
from typing import Annotated

import typer

from monitor.cli.options import AsJson, ConfigFile, Project, opened
from monitor.cli.output import print_json, print_table, remark

app = typer.Typer()


@app.command()
def judges(
    out: Annotated[Path | None, typer.Option(dir_okay=False, help="Export them here, for `gate --judges`.")] = None,
    project: Project = None,
    as_json: AsJson = False,
    config: ConfigFile = None,
) -> None:
    """List the judges of the configuration file and those saved in the dashboard, or export them."""
    from monitor.access.audited_reads import record_export
    from monitor.core.actor import command_actor
    from monitor.core.projects import ALL_PROJECTS
    from monitor.evaluation.judge_export import export_judges
    from monitor.review.judge_records import list_judges

    projects = ALL_PROJECTS.narrowed_to(project)
    with opened(config) as monitor:
        if out:
            export = export_judges(monitor, ALL_PROJECTS, project)
            record_export(monitor, command_actor(), "judges", projects)
            out.parent.mkdir(parents=True, exist_ok=True)
            out.write_text(export.model_dump_json(indent=2, exclude_defaults=True) + "\n", encoding="utf-8")
            for name, cause in export.left_out.items():
                remark(f"Left out {name}: {cause}")
            remark(f"Wrote {len(export.judges):,} judges to {out}.")
            return
        records = list_judges(monitor, ALL_PROJECTS, project)
        if as_json:
            print_json(record.model_dump(mode="json") for record in records)
        else:
            rows = ([x.name, x.title, x.source, x.project or "all", x.state] for x in records)
            print_table(["name", "title", "from", "project", "state"], rows)

import dataclasses

import click

from tagwren_cli.options import json_option
from tagwren_cli.output import print_facts, print_json

_NO_PORTS = (
    "  None. Plug the board in with a cable that carries data, or run `tagwren board pxa270`."
)
_PERMISSIONS = (
    "If a port gives a permission error on Linux, join its group (usually dialout) with\n"
    "`sudo usermod -aG dialout $USER`, then log in again."
)


@click.command()
@json_option
def command(as_json: bool) -> None:
    """Say what is installed, which serial ports exist, and what is in the way of using them.

    No port is opened, and the network is not scanned.

    \b
    Example:
      tagwren doctor
    """
    from tagwren.boards.diagnosis import installation, serial_ports
    from tagwren_lab.meters.needs import interface_needs

    sections = {
        "installed": [dataclasses.asdict(finding) for finding in installation()],
        "meters": [dataclasses.asdict(need) for need in interface_needs()],
        "ports": [dataclasses.asdict(finding) for finding in serial_ports()],
    }
    if as_json:
        print_json(sections)
        return
    for title, findings in sections.items():
        click.echo(title.capitalize())
        if findings:
            print_facts(
                (f"  {'ok' if each['ready'] else 'no'}  {each['name']}", each["detail"])
                for each in findings
            )
        else:
            click.echo(_NO_PORTS)
        click.echo()
    click.echo(_PERMISSIONS)

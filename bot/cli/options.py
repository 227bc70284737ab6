"""Options that several commands share."""

from pathlib import Path
from typing import override

import click

from models.message import is_valid_id


class _DiscordIdType(click.ParamType[int]):
    name = "ID"

    @override
    def convert(self, value: object, param: click.Parameter | None, ctx: click.Context | None) -> int:
        digits = str(value).strip(" <#@!>")
        if not is_valid_id(digits):
            self.fail("it takes a Discord id. Turn on Developer Mode in Discord, then right-click and Copy ID.", param)
        return int(digits)


DISCORD_ID = _DiscordIdType()

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
seed_option = click.option("--seed", type=int, metavar="N", help="Seed the random generator, for repeatable output.")
order_option = click.option("--order", type=int, metavar="1..4", help="The number of words in a state of the chain.")
key_file_option = click.option(
    "--key-file",
    "key_path",
    type=click.Path(path_type=Path, readable=False),
    metavar="FILE",
    help="The key file. Default: MIMIC_KEY_FILE, the config's, or mimic.key outside the data directory.",
)
yes_option = click.option("--yes", "is_confirmed", is_flag=True, help="Do not ask for confirmation.")

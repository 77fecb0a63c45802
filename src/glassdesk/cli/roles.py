"""`glassdesk roles`: the roles' prompts, and your own in their place."""

from typing import Annotated, Any

import typer

from glassdesk.cli.output import AsJson, answer, console, open_app, table
from glassdesk.core.errors import InvalidRequest, UsageError

commands = typer.Typer(
    no_args_is_help=True,
    help="See the roles, and give them your own prompts.",
    epilog="Example: glassdesk roles list",
)


@commands.command("list")
def list_(as_json: AsJson = False) -> None:
    """Show each role, what it is given, and whose prompt it uses.

    Example: glassdesk roles list
    """

    def work() -> object:
        from glassdesk.research.own_prompts import read_own_prompts
        from glassdesk.research.request import AnalysisRequest
        from glassdesk.research.roster import HOUSE_RULES, ROLE_NAMES
        from glassdesk.wiring.research import roles_folder

        folder = roles_folder(open_app().settings)
        own = read_own_prompts(folder)
        request = AnalysisRequest(query="", own_prompts=own)
        return {
            "folder": folder,
            "prompt_version": request.prompt_version(),
            "own_house_rules": HOUSE_RULES in own,
            "roles": [vars(request.role(name)) | {"own": name in own} for name in ROLE_NAMES],
        }

    answer(as_json, work, _show)


@commands.command()
def copy(
    name: Annotated[str, typer.Argument(help="A role, or _desk for the rules that all share.")],
    as_json: AsJson = False,
) -> None:
    """Put a role's built-in prompt into your folder, where your edits then count.

    Example: glassdesk roles copy bear
    """

    def work() -> object:
        from glassdesk.research.options import parse_roles
        from glassdesk.research.own_prompts import starting_text
        from glassdesk.research.roster import HOUSE_RULES
        from glassdesk.wiring.research import roles_folder

        role, *others = [name] if name == HOUSE_RULES else parse_roles([name])
        if others:
            raise UsageError(f"{name} is a team. Name one role, such as {role}.")
        path = roles_folder(open_app().settings) / f"{role}.md"
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("x", encoding="utf-8") as file:
                file.write(starting_text(role))
        except OSError as error:
            step = "Edit it, or delete it first" if path.is_file() else "Set GLASSDESK_ROLES"
            raise InvalidRequest(f"Cannot write {path}: {error.strerror}. {step}.") from None
        return {"role": role, "file": path}

    def show(data: dict[str, Any]) -> None:
        console().print(f"Edit {data['file']}. Delete it to go back.", soft_wrap=True)

    answer(as_json, work, show)


def _show(data: dict[str, Any]) -> None:
    rows = table("Role", "Prompt", "Given")
    rows.columns[0].no_wrap = rows.columns[1].no_wrap = True  # the names are there to be typed
    for role in data["roles"]:
        kinds = {"Evidence": role["evidence"], "Tools": role["tool_groups"]}
        given = "\n".join(f"{kind}: {', '.join(names)}" for kind, names in kinds.items() if names)
        rows.add_row(role["name"], "yours" if role["own"] else "built in", given)
    console().print(rows)
    rules = "yours" if data["own_house_rules"] else "built in"
    console().print(
        f"House rules: {rules}. Prompt version: {data['prompt_version']}.\n"
        f"Your prompts go into {data['folder']}. Start with `glassdesk roles copy ROLE`.",
        soft_wrap=True,
    )

"""Which plug-ins are installed, and whether they load."""

from glassdesk.core import plugins
from glassdesk.sources.live import providers
from glassdesk.wiring.doctor_findings import Finding, Status


def plugin_findings() -> list[Finding]:
    import glassdesk.tools.catalogue  # noqa: F401  loads the plug-ins' tools
    from glassdesk.arena.contestants.custom_loading import BUILT_IN

    providers()
    plugins.loaded(plugins.BROKERS, lambda _, found: found)
    plugins.loaded(plugins.CONTESTANTS, lambda _, found: found, BUILT_IN)
    points = {
        (group, name): point
        for group in plugins.GROUPS
        for name, point in plugins.declared(group).items()
    }
    working = [
        Finding(name, Status.READY, f"A plug-in of {plugins.package_of(point)}, in {group}.")
        for (group, name), point in points.items()
        if (group, name) not in plugins.problems
    ]
    broken = [
        Finding(name, Status.PROBLEM, f"A plug-in in {group}. {problem}")
        for (group, name), problem in plugins.problems.items()
    ]
    return [*working, *broken]

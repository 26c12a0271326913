"""All rules, a module for each topic. `check` and the page of rules are both made from these."""

from tfconfig_msgs.checks._rule import Rule
from tfconfig_msgs.checks._rules import (
    devices,
    gpus,
    graph,
    runs,
    session,
    threads,
    virtual_devices,
)

BY_TOPIC = {
    module.__doc__ or "": [
        value
        for value in vars(module).values()
        if isinstance(value, Rule) and value.find.__module__ == module.__name__
    ]
    for module in (threads, devices, gpus, virtual_devices, graph, session, runs)
}
RULES = [rule for rules in BY_TOPIC.values() for rule in rules]

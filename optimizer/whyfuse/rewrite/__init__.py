"""What a rule is, the guards that rules share, and the driver that applies them."""

from whyfuse.rewrite.driver import Driver
from whyfuse.rewrite.rule import Guard, Miss, Reason, Rule, Site, guard

__all__ = ["Driver", "Guard", "Miss", "Reason", "Rule", "Site", "guard"]

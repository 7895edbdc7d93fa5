"""Time every command, library function, API operation and staff action, at each size of study.

It fails if one of the first three has no benchmark, or if a CPU time grows faster than the study.
"""

import sys

from benchmarks.interfaces import api, commands, library, site
from benchmarks.interfaces.table import report, sizes_asked

PARTS = {
    "Commands": commands.analyses,
    "The library, in a new interpreter": library.calls,
    "The API, over HTTP": api.operations,
    "The staff site, over HTTP": site.actions,
    "Commands on the whole installation": commands.custody,
}

if __name__ == "__main__":
    sizes = sizes_asked(__doc__)
    if untimed := [*commands.untimed(), *library.untimed()]:
        sys.exit(f"No benchmark times {', '.join(untimed)}")
    sys.exit(report(PARTS, sizes))

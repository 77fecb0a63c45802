"""python -m tests.support.screenshots FOLDER PATH...

Pictures of the demo's pages at 1440 and 390 pixels, light and dark, in English and Chinese.
"""

import sys
from pathlib import Path

from tests.support.browser import checked_tab, chromium, demo_site

if __name__ == "__main__":
    folder, *paths = sys.argv[1:]
    (data := Path(folder).absolute() / "site").mkdir(parents=True, exist_ok=True)
    with demo_site(data) as site, chromium() as browser, checked_tab(browser, site) as tab:
        for path in paths:
            tab.sign_in().screenshots(path, folder)

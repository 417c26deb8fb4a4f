"""Stands in for a browser: `browser.py URL` opens the URL and follows its redirects."""

import sys
from urllib.request import ProxyHandler, build_opener

build_opener(ProxyHandler({})).open(sys.argv[1]).read()

#!/usr/bin/env python
"""The same program as `veritas`."""

from veritas_site.cli import main

if __name__ == "__main__":
    main()

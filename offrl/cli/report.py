"""`offrl report`."""

from argparse import Namespace

from offrl.records.folder import OutFolder
from offrl.report.page import write_report


def report(args: Namespace) -> None:
    print(f"Report: {write_report(OutFolder(args.out))}")

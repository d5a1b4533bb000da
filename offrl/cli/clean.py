"""`offrl clean`."""

from argparse import Namespace

from offrl.runs import store


def clean(args: Namespace) -> None:
    unused = store.clean(args.store, args.keep, delete=args.yes)
    for out in store.kept_sweeps(args.store, args.keep):
        print(f"Kept for {out.path}")
    for path, size in unused.items():
        print(f"{size / 1e6:10,.1f} MB  {path}")
    total = f"{len(unused)} entries, {sum(unused.values()) / 1e6:,.1f} MB"
    print(f"Deleted {total}." if args.yes else f"Unused: {total}. Add --yes to delete them.")
